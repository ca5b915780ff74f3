/* What the drivers know of an operation: the sizes of its state, and its kernels.
 *
 * Every line is scanned in one order, fixed by the position alone:
 *   group  Sklansky's network over GROUP elements;
 *   tile   each group joins the running value, which starts afresh every TILE elements;
 *   chain  these "local" values join the carry, the result at the end of the tile before.
 * An operation that can overflow calls a state "tame" when it is so far inside the range that
 * this regrouping is safe. From a wild carry or local value to the end of the tile or segment, a
 * line follows the plain loop instead. */
#pragma once

#include "array/prefetch.h"

enum { GROUP_LEVELS = 3, GROUP = 1 << GROUP_LEVELS, TILE = 8192, MAX_PARTS = 4, MAX_KEPT = 2 };

typedef enum {
    SCAN_SUM,
    SCAN_NARROW_SUM, /* of elements too narrow to overflow the accumulator */
    SCAN_PRODUCT,
    SCAN_MAX, /* from here to SCAN_ARGMIN, the extremes */
    SCAN_MIN,
    SCAN_FMAX,
    SCAN_FMIN,
    SCAN_ARGMAX,
    SCAN_ARGMIN,
    SCAN_LOGSUMEXP,
    SCAN_LINREC,
    SCANS
} scan_kind;

INLINE bool is_indexed(scan_kind kind) { return kind == SCAN_ARGMAX || kind == SCAN_ARGMIN; }

/* Where a bundle of lines stands between two blocks: one word in each plane for each line. */
typedef struct {
    planes last;    /* the latest result */
    planes carry;   /* `last` as it was when this tile began */
    word *status;   /* STATUS_PLAIN, and the faults of `last` if no result has shown them yet */
    planes running; /* this and `pending` have a segment flag after their parts */
    planes next_running; /* where scan_local leaves them, so that a block can be done again */
    planes pending;      /* for each level of the network, the finished left half */
    bool has_carry;
    bool troubled; /* some line is in the plain loop; if not, `status` counts as zero */
} cursor;

#define STATUS_PLAIN INT64_MIN

/* With TOTALS, only the cursor matters, and the local values may go unwritten. */
typedef enum { TOTALS, LOCAL_VALUES, RESULT_WORDS, RESULT_FLOATS } sink_form;

/* Where a kernel writes, and what. */
typedef struct {
    sink_form form;
    planes to;          /* floats lie at `to.data`, and complex ones in pairs */
    ptrdiff_t run_step; /* in items */
} sink;

INLINE sink dense_sink(const window *w, sink_form form, planes to) {
    return (sink){form, to, run_items(w)};
}

/* A window on its way through the kernels. It never crosses the end of a tile. If it starts
 * inside a group, or stops inside one and continues, it lies within that group. */
typedef struct {
    window window;
    ptrdiff_t position; /* of the window's first element, counted from the start of the stream */
    planes x;           /* the elements, then the reset flags as 0 or 1 */
    planes local;       /* the scan within the tile, then a mask of "a reset has come" */
    planes y;           /* the results */
    /* Where scan_local finds the elements, and a byte for each reset: x may be unfilled. */
    source source[MAX_PARTS];
    const char *resets;
    word fixed_gate;
    bool has_fixed_gate; /* one real gate serves every element, and has no source */
    bool reads_floats;   /* the sources hold float32 */
    bool reads_reversed; /* the sources are rows that run down through memory */
    prefetcher ahead[2]; /* of the elements, and of any gates */
    sink sink;
    bool segmented, exclusive;
    bool starts_afresh; /* it begins its lines, and nothing is carried in */
    bool continues;     /* the cursor will be needed again */
} block;

INLINE bool is_part_of_group(const block *b) {
    return b->position % GROUP || (b->continues && b->window.count < GROUP);
}

typedef struct {
    int parts;         /* words in a state */
    int kept;          /* of which the first so many make up a carry or a result */
    bool fuses_floats; /* whether it can read float32, and then also write them */

    /* Optional: completes states from elements, and turns states into results in plane 0. */
    void (*lift)(planes states, ptrdiff_t count);
    void (*emit)(planes states, ptrdiff_t count);
    /* Elements to the sink; for part of a group, x to local. Returns false if any local value
     * may be wild. */
    bool (*scan_local)(const block *b, const cursor *c);
    /* local to the sink. */
    void (*add_carry)(const block *b, const cursor *c);
    /* Sends lines with a wild carry to the plain loop. */
    void (*check_carry)(cursor *c, ptrdiff_t lines);
    /* Corrects y wherever the plain loop applies. Returns its faults. */
    unsigned (*repair)(const block *b, cursor *c);
} scan_kernels;

typedef const scan_kernels *scan_family[DOMAINS];

/* Element-wise passes that are the same for every operation. Flags are the integers 0 and 1. */
typedef struct {
    void (*fill)(word *to, word value, ptrdiff_t count);
    void (*replace)(word *values, const word *flags, word value, ptrdiff_t count);
    void (*flag_nans)(word *flags, const word *values, ptrdiff_t count);
    /* Returns whether any value is not finite, and if so sets or clears each one's flag. A spared
     * NaN is one in both parts. */
    bool (*flag_not_finite)(word *flags, const word *real, const word *imag, ptrdiff_t count,
                            bool spares_nans);
    /* Numbers the window's positions from `first` by `step`; as ~number where a flag is set. */
    void (*number)(word *to, const window *w, int64_t first, int64_t step, const word *flags);
    /* Takes `from` where a flag is set. */
    void (*merge)(word *values, const word *flags, const word *from, ptrdiff_t count);
} plane_kernels;
