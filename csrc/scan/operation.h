/* An operation is one record. The binding, the engines and the package know no more of it than
 * this. ops/registry.c checks each record once, and works out what follows from it. */
#pragma once

#include "array/space.h"
#include "base/isa.h"

typedef struct scan_job scan_job;
typedef struct fold_kernels fold_kernels;

enum { MAX_OPERANDS = MAX_INPUTS - 1, MAX_PARAMETERS = 8 };

/* Sets of formats. */
enum {
    FLOATING = 1 << FORMAT_F16 | 1 << FORMAT_BF16 | 1 << FORMAT_F32 | 1 << FORMAT_F64,
    COMPLEXES = 1 << FORMAT_C64 | 1 << FORMAT_C128,
    ANY_FORMAT = (1 << FORMATS) - 1,
    ORDERED = ANY_FORMAT & ~COMPLEXES,
};

/* The common options that an operation may leave out. All take axis, segments and by, and all but
 * lags take reverse. */
enum {
    TAKES_DTYPE = 1,
    TAKES_EXCLUSIVE = 2,
    TAKES_INITIAL = 4, /* and include_initial */
    TAKES_NAN = 8,     /* without it, a NaN is always skipped and its place gets a result */
    TAKES_ALL = 15,
};

typedef enum {
    RESULT_VALUE,   /* a number of the elements' type */
    RESULT_FILLED,  /* the element itself or, in a missing one's place, an earlier one */
    RESULT_PLACE,   /* a rank or a distance, in float64 or in `dtype`, which casts no input */
    RESULT_INTEGER, /* an int64, such as a count */
    RESULT_INDEX,   /* an int64 position along the axis */
    RESULT_FLAG,    /* a bool, which kernels give as an int64 */
} result_kind;

/* The shape of an operation, for which its kernels are compiled. The record and its steps all point
 * at the same one. */
typedef struct {
    /* The inputs, in this order. The first two kinds are the operands, which broadcast together and
     * are promoted to the elements' type. */
    int data;         /* x and its like: an element is missing where any of them is */
    int coefficients; /* such as a recurrence's factor, whose NaN is a number */
    int settings;     /* optional, never rounded, and broadcast to the operands; such as a bound */
    int outputs;
    result_kind results[MAX_OUTPUTS];
    unsigned formats; /* in which it takes its elements */
    unsigned options;
} op_traits;

INLINE int operands_of(const op_traits *t) { return t->data + t->coefficients; }
INLINE int inputs_of(const op_traits *t) { return operands_of(t) + t->settings; }
INLINE bool always_skips(const op_traits *t) { return !(t->options & TAKES_NAN); }
INLINE bool gives_int64(const op_traits *t, int output) {
    return t->results[output] >= RESULT_INTEGER;
}

typedef struct {
    const char *name;
    word (*if_none)(format accumulator); /* only for a setting: what stands in for None */
} scan_input;

/* A parameter is an option that only this operation has. It reaches the kernels as a word. */
typedef enum {
    PARAMETER_COUNT,    /* an integer from 0 */
    PARAMETER_CAPACITY, /* the same, or None for infinity */
    PARAMETER_SIZE,     /* an integer from 1 */
    PARAMETER_REAL,     /* a finite number, or None for NaN */
    PARAMETER_FLAG,
    PARAMETER_CHOICE,  /* one of some texts, as its number from 0 */
    PARAMETER_SERIES,  /* finite numbers in a row, as the bits of their address; or None for 0 */
    PARAMETER_INTEGER, /* of either sign */
    PARAMETER_ELEMENT, /* any scalar. It has no word, since only the type of x gives it bits. */
} parameter_kind;

typedef struct {
    const char *name; /* NULL past the last */
    parameter_kind kind;
    const char *const *choices; /* they end in NULL; a first that is empty stands for None */
} scan_parameter;

#define CHOICES(...)                                                                               \
    PARAMETER_CHOICE, (const char *const[]) { __VA_ARGS__, NULL }

typedef enum { NAN_PROPAGATE, NAN_SKIP, NAN_KEEP } nan_policy;

/* A call's options, once they have been read. They do not depend on any array. */
typedef struct {
    bool exclusive, reverse, include_initial;
    bool by_time; /* if so, the job holds the duration, and that parameter is 1 here */
    /* A total keeps only each run's last result. If it is compensated, a sum keeps what its
     * additions round away, and so need not have the bits of its scan. */
    bool is_total, is_compensated;
    nan_policy nan;
    word parameters[MAX_PARAMETERS];
    ptrdiff_t series_length;  /* of the one parameter that may be a series */
    const char *why_floating; /* set if the results are fractions: the error for an integer dtype */
    /* Set if these options leave some results missing whatever the input is. It is the error to
     * raise for an integer result, which cannot show a missing value. */
    const char *why_not_integer;
    bool may_lack_without_gaps; /* for windows: some inputs with no missing element do that too */
} scan_options;

/* What a type rule may know of the settings that were given. */
typedef struct {
    bool any_floating, any_signed;
} setting_types;

/* What the package may assume of an operation. From this it derives gradients, parallel scans of
 * Dask's chunks, and NumPy fallbacks for longdouble and objects. */
typedef enum {
    ALGEBRA_NONE,
    ALGEBRA_SUM,
    ALGEBRA_PRODUCT,
    ALGEBRA_MAXIMUM,
    ALGEBRA_MINIMUM,
    ALGEBRA_LOG_SUM,
    ALGEBRA_RECURRENCE, /* h = a * h + x */
    ALGEBRA_COUNT,      /* only whether an element is missing matters */
    ALGEBRA_DELAY,      /* a lag that only moves elements */
    ALGEBRA_DIFFERENCE, /* x less that */
    ALGEBRAS
} scan_algebra;

typedef enum { ENGINE_TREE, ENGINE_STEP, ENGINE_WINDOW, ENGINE_LAG, ENGINES } engine_kind;

/* Whether a stream keeps elements, and no states. */
INLINE bool keeps_tracks(engine_kind e) { return e == ENGINE_WINDOW || e == ENGINE_LAG; }

/* The first member of each engine's kernels. */
typedef struct scan_kernels {
    engine_kind engine;
    int saved_planes;                   /* the words that a stream keeps for each line */
    const struct scan_kernels *grouped; /* those for groups, unless these are the tree's */
    int status_plane; /* the saved one that holds the faults which no result has shown yet */
} scan_kernels;

typedef const scan_kernels *kernel_choice(const scan_job *job);

/* How an operation takes datetimes and timedeltas, which come as int64 with NAT in place of NaN. */
typedef struct {
    const char *kinds; /* NumPy's letters: "m" for durations, "M" for instants; NULL for neither */
    int64_t identity;
    kernel_choice *kernels;
} datetime_rule;

typedef struct {
    const char *name;
    const op_traits *traits;
    scan_input inputs[MAX_OPERANDS];
    scan_parameter parameters[MAX_PARAMETERS];
    /* The format to which elements are cast if there is no `dtype`. */
    format (*element_type)(format given, setting_types settings);
    /* The first word of the result of no elements; any second one is zero. */
    word (*identity)(format type);
    kernel_choice *kernels;

    /* The rest is optional. */
    scan_algebra algebra;
    /* Takes the place of `element_type` for a container that can show missing results. */
    format (*nullable_type)(format given, setting_types settings);
    /* It depends on differences between elements, so only `dtype` may round an integer. */
    bool needs_exact_inputs;
    /* Turns the parameters into what the kernels take. Returns why they are wrong, or NULL. */
    const char *(*settle)(scan_options *options);
    /* Returns why some of these values of the settings are wrong, or NULL. If it objects to a NaN,
     * the element in that place becomes NaN instead. */
    const char *(*objection)(word *const settings[], ptrdiff_t count, format accumulator);
    const char *duration; /* the parameter that is a duration beside `times`, if it takes those */
    bool mixes_ranks;     /* its operands need not have one rank; the package aligns them */
    /* Its step is a user's function. Each operand keeps its own kind, `initial` is a whole state,
     * and the elements' type is only that of the floating results. */
    bool is_users;
    bool has_sequel; /* its step has more results, which the package gets from further records */
    datetime_rule datetimes;
    kernel_choice *steps; /* for groups, where `kernels` are the tree's */
    /* The function that gives only the total, and its kernels. */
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
