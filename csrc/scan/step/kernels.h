/* What the plain loop's driver knows of an operation: its traits, and its kernels. */
#pragma once

#include "scan/job.h"

enum { MAX_WORDS = 14 };

/* How a kernel learns of missing elements and resets. */
typedef enum { FLAGS_NONE, FLAGS_IN_NANS, FLAGS_IN_BYTES } flag_source;

typedef struct {
    source parts[2];
    bool holds_floats; /* float32; if not, words */
    bool is_fixed;     /* one run, with a word for each line, serves every position */
    bool is_reversed;  /* for rows: they go down through memory */
} step_items;

/* Some positions of a bundle. Each position is a run, with an item for each line. */
typedef struct {
    ptrdiff_t count, lines;
    step_items inputs[MAX_INPUTS];
    step_items results; /* float32 if x is, unless they are counts */
    /* The states. After their words comes a plane of faults that no result has shown yet. */
    planes before, after;
    const word *parameters;
    flag_source flags;
    bool exclusive, keeps_nans;
    bool skims;    /* only the state of its one line matters, for a step that divides */
    word *batches; /* for rows */

    word identity;
    bool skips_nans; /* as a policy, whoever finds them */

    /* Only for groups, whose states change where they lie, in `after`. */
    group_places groups;
    bool has_runs; /* most positions have the group of the one before */
    int64_t first_index;

    /* Only for FLAGS_IN_BYTES. */
    bool finds_nans;
    ptrdiff_t first_flag, flag_pitch; /* the first position's place among these, and the step */
    const char *gaps, *resets;
    char *lacking;      /* optional: receives a flag for each result */
    bool checks_faults; /* by the values, which takes words; the waiting faults must be in place */
} step_block;

/* Returns the faults; those of floats, only if it was asked to check them. */
typedef unsigned step_kernel(const step_block *b);

typedef struct {
    int words;               /* in a state */
    word blank[MAX_WORDS];   /* the state at a reset. `initial` is its first words, then zeros. */
    bool starts_at_identity; /* the first word of that state is instead the job's identity */
    int inputs;              /* x, then the arguments that are arrays */
    int limits;        /* so many of the last inputs only bound the state, and may be infinite */
    bool is_complex;   /* inputs and results have two parts */
    bool gives_two;    /* real results, which are the two parts of its value */
    bool is_paired;    /* a NaN in the second input is missing too */
    bool by_time;      /* the last input is `times`, and the last word the latest of them */
    bool always_skips; /* so it needs no kernels for a job with nothing missing */
    bool is_datetime;  /* they are times, among which NAT is the NaN */
    bool takes_floats; /* its kernels should read and write float32 themselves */
    bool fuses_rows;   /* and transpose them too: for a step so short that this matters */
    bool counts;       /* results are integers whatever the inputs are */
    bool is_indexed;   /* they are indices, and a NaN that is kept gives its own */
    bool forgets;      /* two states often become one as they take the same elements */
    bool has_costly_result; /* its result takes much longer than its step */
    unsigned faults;        /* those that it can have */
} step_traits;

INLINE word blank_word(const step_traits *t, int k, word identity) {
    return k == 0 && t->starts_at_identity ? identity : t->blank[k];
}

INLINE bool can_find_nans(const step_traits *t) { return t->takes_floats || t->always_skips; }

extern const scan_engine step_engine, grouped_engine;

typedef struct {
    scan_kernels common;
    const step_traits *traits;
    step_kernel *lanes; /* with a line in each lane */
    step_kernel *line;  /* for one line, whose items may lie any distance apart */
    /* With `fuses_rows`: for a vector of rows as `rows.simd.c` finds fit. */
    void (*float_rows)(const step_block *b);
    /* The results of states. Where one lacks values it is NaN or NAT, or among integers 0. */
    void (*show)(planes results, planes states, ptrdiff_t lines, const scan_job *job);
} step_kernels;
