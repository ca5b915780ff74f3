/* What the window engine knows of an operation.
 *
 * A run (a line, a segment or a group) is cut into panes, so that any window is a suffix of one
 * pane and a prefix of the next. For a window of 4, the panes are [0, 4), [4, 8) and so on, and the
 * window [3, 7) is the suffix [3, 4) merged with the prefix [4, 7). Each pane is scanned in both
 * directions. Nothing is subtracted, so a value leaves no trace once it is out of the window. */
#pragma once

#include "array/prefetch.h"
#include "scan/job.h"

enum { MAX_WINDOW_DATA = 2 };

/* The parameters, once they are settled. A statistic's own come last. */
enum { WINDOW_SIZE, MIN_PERIODS, CENTER, CLOSED, OWN_PARAMETER };

/* Which ends of a window by time belong to it. */
enum { CLOSED_BY_DEFAULT, CLOSED_RIGHT, CLOSED_LEFT, CLOSED_BOTH, CLOSED_NEITHER };

/* The planes of a buffer of results. */
enum { RESULTS, LACKS, OUTPUTS };

/* What a kernel gets for one vector of lines, whether windows go by count or by time. Among floats,
 * a NaN in any input marks a missing element. Integers have a second plane, which is NaN where an
 * element is missing. */
typedef struct {
    planes inputs, outputs;
    ptrdiff_t pitch; /* words from one position to the next */
    bool is_careful; /* the kernel also fills the plane LACKS, and checks its results */
    word *suffixes;  /* room for a summary at each position of a pane, and one more */
    const word *parameters;
} window_buffers;

enum { PREFETCHERS = 3, PREFETCH_PERIOD = 4 };

/* Whole panes, of which the last may be cut short; or else a part of one pane. The kernel takes all
 * the `pitch` lines. Its last vector overlaps the one before, or if there is none, spills into the
 * next position. */
typedef struct {
    window_buffers buffers;
    ptrdiff_t size, count; /* positions in a pane or the part, and in all */
    planes older;          /* the inputs one pane before; no data at the start of a run */
    /* Only for a part of a pane. `later` summarises the older pane after this part, and `earlier`
     * the part's own pane before it. */
    const word *later;
    word *earlier;
    prefetcher *ahead; /* optional; each fetches a period's items at a time */
} counted_panes;

/* Panes of any size. Positions count from the first element that any window needs. */
typedef struct {
    window_buffers buffers;
    ptrdiff_t first, panes;
    const int64_t *ends;           /* of each pane */
    const int64_t *starts, *stops; /* of each position's window */
} timed_panes;

/* The elements that a stream has kept. A position's row has a plane of `lines` words for each
 * input. Rows are `pitch` words apart, in a ring whose length is a power of two. */
typedef struct {
    word *data;
    ptrdiff_t length, lines, pitch;
} element_ring;

INLINE word *ring_row(const element_ring *r, ptrdiff_t position) {
    return r->data + (position & (r->length - 1)) * r->pitch;
}

/* One window of those, [start, stop), whose newer pane begins at `cut`. The kernel brings the
 * summaries up to it from where they are. Its results are always careful. */
typedef struct {
    element_ring ring;
    ptrdiff_t start, cut, stop;
    /* These have a summary for each vector of lines: the prefix, and a suffix of each length. */
    word *prefix, *suffixes;
    ptrdiff_t taken; /* where the prefix ends; if that is `cut`, it is not read */
    ptrdiff_t depth; /* the longest suffix to work out, or -1 if they are all there */
    planes outputs;
    const word *parameters;
} live_window;

/* If they are careful, they return whether a result that has enough values is infinite or NaN. */
typedef struct {
    bool (*counted)(const counted_panes *b);
    /* Extends the suffix `later` back through a part of the older pane, and stores it in
     * `earlier`. */
    bool (*skim)(const counted_panes *b);
    bool (*timed)(const timed_panes *b);
    /* The one for lanes needs at least a vector of lines, and the other takes any number. */
    bool (*live)(const live_window *w);
} window_loops;

typedef struct {
    scan_kernels common;
    int words;  /* of a summary; 0 if these are the first member of holistic_kernels */
    int inputs; /* planes: one for each operand, or for an integer its values and its gaps */
    window_loops lanes, line;
} window_kernels;

INLINE bool is_holistic(const window_kernels *k) { return !k->words; }

INLINE const window_loops *loops_for(const window_kernels *k, ptrdiff_t lines) {
    return lines == 1 ? &k->line : &k->lanes;
}
