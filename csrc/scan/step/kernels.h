/* What the plain loop's driver knows of an operation: its traits, and its kernels. */
#pragma once

#include "scan/job.h"

enum { MAX_WORDS = 32 };

/* How a kernel learns of missing elements and resets. */
typedef enum { FLAGS_NONE, FLAGS_IN_NANS, FLAGS_IN_BYTES } flag_source;

typedef struct {
    source parts[2];
    bool holds_floats; /* float32; if not, words */
    bool is_fixed;     /* one stretch, with a word for each line, serves every position */
    bool is_reversed;  /* for rows: they go down through memory */
} step_items;

/* Some positions of a bundle. The items of one position, one for each line, are contiguous. */
typedef struct {
    ptrdiff_t count, lines;
    /* The states. After their words comes a plane of faults that no result has shown yet. */
    planes before, after;
    const scan_job *job; /* for its parameters, its times and its context */
    flag_source flags;
    bool exclusive, keeps_nans;
    bool skims; /* advance the state of one line, and skip its costly results */
    bool prefetches, tries_shortcut; /* as in the plan */
    int depth;
    /* The last vector of lines overlaps the one before. If not, it may go past the last line. */
    bool overlaps;
    word *batches; /* for rows */

    word identity;
    bool is_speculative; /* the states are guesses */
    bool skips_nans;     /* as a policy, whoever finds them */

    /* Only for groups, whose states change where they lie, in `after`. */
    group_places groups;
    bool has_streaks; /* most positions have the group of the one before */
    int64_t first_index;

    /* Only for FLAGS_IN_BYTES. */
    bool finds_nans;
    ptrdiff_t first_flag, flag_pitch; /* the first position's place among these, and the step */
    const char *gaps, *resets;
    char *missing;      /* optional: receives a flag for each result */
    bool checks_faults; /* by the values, which takes words; the waiting faults must be in place */

    step_items inputs[MAX_INPUTS];
    step_items results[MAX_OUTPUTS]; /* those of the elements' type are float32 if x is */
} step_block;

/* Returns the faults. It reports floating-point faults only if the block `checks_faults`. */
typedef unsigned step_kernel(const step_block *b);

/* What a step tells the engine about itself. DEFINE_STEP fills in the first four fields. */
typedef struct {
    const op_traits *op;
    int words;                   /* in a state */
    int max_inputs, max_outputs; /* for which its file was compiled */

    word blank[MAX_WORDS];   /* the state at a reset. `initial` is its first words, then zeros. */
    bool starts_at_identity; /* the first word of that state is instead the job's identity */
    unsigned faults;         /* the floating-point faults that it can have */

    /* A result that is NaN is undefined, and so is missing, unless the state `has_taken_nan`. */
    bool is_statistic;
    /* For exclusive scans by time: the engine gives all elements of one time the result of the
     * first, and holds that in the third word from the end. */
    bool holds_result;
    /* By time: its result changes with time alone. So an exclusive scan, and a peek at a later
     * time, show the state that a missing element would leave. */
    bool ages;

    bool marks_fresh; /* the second word is not 0 until a value has come */

    /* A user's function may never end on a state that is not true. So an opaque step gets guesses
     * only if it `forgets`, and then only from its own line. An opaque result gets none. */
    bool is_opaque, has_opaque_result;

    /* The jobs that it is for. */
    bool is_complex;  /* inputs and results have two parts */
    bool is_datetime; /* the elements are int64, among which NAT is the NaN */
    bool by_time;     /* `times` follows the inputs, and the last word is the latest of them */

    /* Hints, which change its speed and never a result. */
    bool takes_floats;      /* its kernels should read and write float32 themselves */
    bool fuses_rows;        /* and transpose them too: for a step so short that this matters */
    bool forgets;           /* two states often become equal as they take the same elements */
    bool has_costly_result; /* which takes much longer than the step, as a division does */
    bool (*gets_steady)(const scan_job *job); /* whether to try the rule's shortcut */

    /* A promise that saves a selection at each position: where a state `lacks` values, `result`
     * gives the missing result by itself, as a mean's 0 / 0 does. */
    bool shows_lacks;
} step_traits;

INLINE int step_inputs(const step_traits *t) { return inputs_of(t->op) + t->by_time; }
INLINE int step_parts(const step_traits *t) { return t->is_complex ? 2 : 1; }
INLINE int result_parts(const step_traits *t) { return gives_int64(t->op, 0) ? 1 : step_parts(t); }

/* The CPU runs so far ahead of such a step that it fetches dense memory in time by itself. */
INLINE bool is_short_step(const step_traits *t) { return t->words <= 3 && step_inputs(t) == 1; }

INLINE word blank_word(const step_traits *t, int k, word identity) {
    return k == 0 && t->starts_at_identity ? identity : t->blank[k];
}

/* Whether a step's kernels look for NaNs in every job, and so need no variant that does not. */
INLINE bool always_finds_nans(const step_traits *t) {
    return always_skips(t->op) && !(t->op->formats & ~FLOATING);
}

INLINE bool can_find_nans(const step_traits *t) { return t->takes_floats || always_finds_nans(t); }

extern const scan_engine step_engine;

typedef struct {
    scan_kernels common;
    const step_traits *traits;
    step_kernel *lanes; /* with a line in each lane */
    step_kernel *line;  /* for one line, whose items may lie any distance apart */
    /* Only with `fuses_rows`: takes one vector of float32 rows, when rows.simd.c finds that they
     * qualify. */
    void (*float_rows)(const step_block *b);
    /* The first output's results of some states. */
    void (*show)(planes results, planes states, ptrdiff_t lines, const scan_job *job);
    bool (*may_lack)(void); /* whether a state can have too few values for a result */
} step_kernels;
