/* What the tree's driver knows of an operation: the size of its state, and its kernels.
 *
 * Every line is scanned in one order, fixed by the position alone:
 *   octet  Sklansky's network over OCTET elements;
 *   tile   each octet joins the running value, which starts afresh every TILE elements;
 *   chain  these "local" values join the carry, the result at the end of the tile before.
 * An operation that can overflow calls a state "tame" when it is so far inside the range that
 * this regrouping is safe. From a wild carry or local value to the end of the tile or segment, a
 * line follows the plain loop instead. */
#pragma once

#include "array/prefetch.h"
#include "scan/job.h"

enum { OCTET_LEVELS = 3, OCTET = 1 << OCTET_LEVELS, TILE = 8192, MAX_PARTS = 2 };

/* How far a bundle of lines has come: all that one block hands on to the next. Each plane has a
 * word for each line. */
typedef struct {
    planes last;    /* the latest result */
    planes carry;   /* `last` as it was when this tile began */
    word *status;   /* STATUS_PLAIN, and the faults of `last` if no result has shown them yet */
    planes running; /* this and `pending` have a segment flag after their parts */
    planes next_running; /* where scan_local leaves them, so that a block can be done again */
    planes pending;      /* for each level of the network, the finished left half */
    bool has_carry;
    bool troubled; /* some line is in the plain loop; if not, `status` counts as zero */
} frontier;

#define STATUS_PLAIN INT64_MIN

/* With TOTALS, only the frontier matters, and the local values may go unwritten. */
typedef enum { TOTALS, LOCAL_VALUES, RESULT_WORDS, RESULT_FLOATS } sink_form;

/* Where a kernel writes, and what. */
typedef struct {
    sink_form form;
    planes to;      /* floats lie at `to.data`, and complex ones in pairs */
    ptrdiff_t step; /* in items */
} sink;

INLINE sink dense_sink(const slice *s, sink_form form, planes to) {
    return (sink){form, to, stretch_items(s)};
}

/* A slice on its way through the kernels. It never crosses the end of a tile. A stream may stop or
 * resume inside an octet, and such a part of an octet is a block of its own. */
typedef struct {
    slice slice;
    ptrdiff_t position; /* of the slice's first element, counted from the start of the stream */
    planes x;           /* the elements, then the reset flags as 0 or 1 */
    planes local;       /* the scan within the tile, then a mask of "a reset has come" */
    planes y;           /* the results */
    /* Where scan_local finds the elements, and a byte for each reset: x may be unfilled. */
    source source[MAX_PARTS];
    const char *resets;
    bool reads_floats;   /* the sources hold float32 */
    bool reads_reversed; /* the sources are rows that go down through memory */
    prefetcher ahead;
    sink sink;
    bool segmented, exclusive;
    bool starts_afresh; /* it begins its lines, and nothing is carried in */
    bool continues;     /* the frontier will be needed again */
} block;

/* A batch of results fills one cache line or more. */
enum { BACKLOG_BATCH = 16 };

/* Tame local values that only lack the carry, and whose results lie end to end in `out`. */
typedef struct {
    char *to;       /* the start of a cache line; if `reversed`, the results go below it */
    ptrdiff_t left; /* in batches */
    planes local;
    planes carries;               /* of each line in turn, and round again for a batch */
    ptrdiff_t lines, line, shift; /* the next value's `line` moves by `shift` with each batch */
    bool narrows;                 /* each part becomes a float32, or a 32-bit integer */
    bool reversed;                /* for one row only */
    bool segmented;
} backlog;

/* So few columns would leave half of an AVX-512 vector empty, so they take the AVX2 kernels. */
enum { NARROW_LANES = 4 };

INLINE bool is_narrow(const slice *s) { return !s->by_rows && s->lines <= NARROW_LANES; }

/* A kernel stays inside any stretch whose length is a multiple of this unit. `row_unit` is how much
 * of a row it takes at once. Columns that fill a vector have a unit of 1, since their last vector
 * overlaps the one before. */
INLINE ptrdiff_t kernel_unit(const slice *s, ptrdiff_t row_unit) {
    ptrdiff_t lanes = is_narrow(s) ? smaller(isa.lanes, NARROW_LANES) : isa.lanes;
    return s->by_rows ? row_unit : s->lines < lanes ? lanes : 1;
}

INLINE bool is_part_of_octet(const block *b) {
    return b->position % OCTET || (b->continues && b->slice.count < OCTET);
}

/* The variants of its kernels that an operation asks for. Each takes seconds to build. */
enum {
    NO_VARIANTS = 0,
    INTERLEAVED = 1,   /* loops of their own for long rows, short rows and octets of columns */
    FUSED = 2,         /* they convert float32, or complex64, as they read and write */
    ALSO_SEGMENTED = 4 /* the above hold for segmented scans too */
};

#define HAS_VARIANT(variants, wanted, segmented)                                                   \
    ((variants) & (wanted) && (!(segmented) || (variants) & ALSO_SEGMENTED))

/* The planes of a frontier that a stream saves. */
#define FRONTIER_PLANES(parts) (2 * (parts) + 1 + (OCTET_LEVELS + 1) * ((parts) + 1))

extern const scan_engine tree_engine;

typedef bool local_kernel(block *b, const frontier *f);
typedef void carry_kernel(const block *b, const frontier *f);

typedef struct {
    scan_kernels common;
    int parts; /* words in a state */
    int variants;
    int extra_cost;   /* of an element, beyond that of adding its parts */
    bool is_exact;    /* any order gives the same bits */
    bool is_indexed;  /* the second part is the element's index */
    bool passes_nans; /* a NaN is the identity, so none needs to be found */
    /* Optional: once this part of a state is NaN, all later results are, and are only filled in. */
    int lasting_nan_part;

    /* Optional: completes states from elements, and turns states into results in plane 0. */
    void (*lift)(planes states, ptrdiff_t count);
    void (*emit)(planes states, ptrdiff_t count);
    /* Scans the elements into the sink; for part of an octet, it scans x into local. Returns false
     * if any local value may be wild. It moves the block's prefetcher on. */
    local_kernel *scan_local;
    /* Joins the carry to the local values, and sends them to the sink. */
    carry_kernel *add_carry;
    /* Does the same for the next batches of a backlog, with non-temporal stores. */
    void (*write_backlog)(backlog *b, ptrdiff_t batches);
    /* Sends lines with a wild carry to the plain loop. */
    void (*check_carry)(frontier *f, ptrdiff_t lines);
    /* Corrects y wherever the plain loop applies. Returns its faults. */
    unsigned (*repair)(const block *b, frontier *f);
} tree_kernels;
