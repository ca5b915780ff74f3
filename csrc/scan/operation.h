/* An operation is one record. The binding and the engines know no more of it than this. */
#pragma once

#include "array/space.h"
#include "base/isa.h"

typedef struct scan_job scan_job;
typedef struct fold_kernels fold_kernels;

/* A way to take lines through kernels: the tree, the plain loop, or windows. */
typedef struct {
    const char *name;
    /* For simplified lines with at least one element. Returns the faults, or OUT_OF_MEMORY. */
    int (*run)(const scan_job *job);
    bool keeps_resets; /* in a stream's state, so that every push after one is segmented */
} scan_engine;

/* The first member of each engine's kernels. */
typedef struct scan_kernels {
    const scan_engine *engine;
    int saved_planes;                   /* the words that a stream keeps for each line */
    const struct scan_kernels *grouped; /* those for groups, unless these are the tree's */
} scan_kernels;

/* An operation's own arguments. Those that are arrays come first, and follow x as inputs. */
enum { MAX_ARGUMENTS = 9 };

typedef enum {
    ARGUMENT_OPERAND,  /* a scalar or an array, which broadcasts and promotes together with x */
    ARGUMENT_SETTING,  /* None, a scalar or an array that broadcasts to x; it is never rounded */
    ARGUMENT_COUNT,    /* an integer from 0 */
    ARGUMENT_CAPACITY, /* the same, or None for infinity */
    ARGUMENT_SIZE,     /* an integer from 1 */
    ARGUMENT_REAL,     /* a finite number, or None for NaN */
    ARGUMENT_FLAG,
} argument_kind;

typedef struct {
    const char *name; /* NULL past the last */
    argument_kind kind;
    word (*if_none)(format accumulator); /* for a setting */
} argument;

/* The second operand of an operation that `is_paired`. */
// clang-format off
#define PARTNER {"y", ARGUMENT_OPERAND, NULL}
// clang-format on

/* What a type rule may know of the settings that were given. */
typedef struct {
    bool any_floating, any_signed;
} setting_types;

/* Sets of formats. */
enum {
    FLOATING = 1 << FORMAT_F16 | 1 << FORMAT_BF16 | 1 << FORMAT_F32 | 1 << FORMAT_F64,
    COMPLEXES = 1 << FORMAT_C64 | 1 << FORMAT_C128,
    ANY_FORMAT = (1 << FORMATS) - 1,
    ORDERED = ANY_FORMAT & ~COMPLEXES,
};

typedef const scan_kernels *kernel_choice(const scan_job *job);

/* How an operation takes times, which come as int64 with NAT in place of NaN. */
typedef struct {
    const char *kinds; /* NumPy's letters: "m" for durations, "M" for instants; NULL for neither */
    int64_t identity;
    kernel_choice *kernels;
} time_rule;

typedef struct {
    const char *name;
    const char *operand; /* the name of x */
    argument arguments[MAX_ARGUMENTS];
    /* Optional: the reason why some of these values of the settings are wrong, or NULL. */
    const char *(*objection)(word *const settings[], ptrdiff_t count, format accumulator);
    /* Optional: makes the job's parameters what its kernels take, or says why they are wrong. */
    const char *(*settle)(scan_job *job);
    /* The argument that is a duration beside `times`. NULL if it takes no times. */
    const char *duration;
    bool is_paired; /* its other operand is data, as x is, and a NaN in either is missing */
    bool is_window; /* a result reads earlier elements, and a stream keeps those and no state */

    unsigned formats; /* in which it can take its elements */
    /* The format to which elements are cast if there is no `dtype`. */
    format (*element_type)(format given, setting_types settings);
    bool gives_two;   /* each element has two results, which go to two arrays */
    bool gives_int64; /* a count or an index; if not, results have the elements' type */

    bool flattens;     /* axis=None is allowed above rank 1, which only the tree can do */
    bool always_skips; /* a NaN is missing whatever `nan` says */
    bool may_lack;     /* a result is missing where it has too few values */
    /* The first word of the result of no elements; any second one is zero. */
    word (*identity)(format type);
    kernel_choice *kernels;
    time_rule times;
    kernel_choice *steps; /* for groups, where `kernels` are the tree's */

    /* Optional: the function that gives only the total, and its kernels. */
    const char *reduction;
    const fold_kernels *folds[DOMAINS];
} scan_op;

/* The common type rules. */
static inline format same_type(format given, UNUSED setting_types settings) { return given; }

static inline format widened_integers(format given, UNUSED setting_types settings) {
    return is_integer(given) ? widest_of(given) : given;
}

static inline format floated_integers(format given, UNUSED setting_types settings) {
    return is_integer(given) ? FORMAT_F64 : given;
}

/* The common identities, beside lowest_of and highest_of. */
static inline word zero_of(UNUSED format type) { return 0; }
static inline word one_of(format type) { return is_integer(type) ? word_of(1) : 1; }
static inline word nan_of(UNUSED format type) { return NAN; }
