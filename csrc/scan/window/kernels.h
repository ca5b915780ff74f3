/* What the window engine knows of an operation.
 *
 * A run (a line, a segment or a group) is cut into blocks, so that any window is a suffix of one
 * block and a prefix of the next. Each is scanned, and the two are merged. Nothing is subtracted.
 */
#pragma once

#include "array/prefetch.h"
#include "scan/job.h"

enum { MAX_WINDOW_DATA = 2 };

/* The parameters, once they are settled. */
enum { WINDOW_SIZE, MIN_PERIODS, CENTER, WINDOW_DDOF };

/* The planes of a buffer of results. */
enum { RESULTS, LACKS, OUTPUTS };

/* What both kinds of window hand to a kernel, for one vector of lines. Among floats, a NaN in any
 * input marks a missing element. Integers have a second plane, which is NaN where one is missing.
 */
typedef struct {
    planes inputs, outputs;
    ptrdiff_t pitch; /* words from one position to the next */
    bool flags_lacks;
    word *suffixes; /* room for a state at each position of a block, and one more */
    const word *parameters;
} window_buffers;

enum { PREFETCHERS = 3 };

/* Whole blocks, of which the last may be cut short; or else a part of one block. */
typedef struct {
    window_buffers buffers;
    ptrdiff_t size, count; /* positions in a block or the part, and in all */
    planes older;          /* the inputs one block before; no data at the start of a run */
    /* For a part: the state of the older block after it, and that of its own block before it. */
    const word *later;
    word *earlier;
    prefetcher *ahead; /* optional; each takes a step at each position */
} counted_blocks;

/* Blocks of any size. Positions count from the first element that any window needs. */
typedef struct {
    window_buffers buffers;
    ptrdiff_t first, blocks;
    const int64_t *ends;   /* of each block */
    const int64_t *starts; /* of each position's window */
    const int64_t *keys;   /* for an exclusive scan, whose windows stop before equal times */
} timed_blocks;

/* They return whether a result that has enough values is infinite or NaN. */
typedef struct {
    bool (*counted)(const counted_blocks *b);
    /* Takes `later` back through a part of the older block, and leaves it in `earlier`. */
    bool (*skim)(const counted_blocks *b);
    bool (*timed)(const timed_blocks *b);
} window_loops;

extern const scan_engine window_engine;

typedef struct {
    scan_kernels common;
    int words;
    int inputs; /* planes: one for each operand, or for an integer its values and its gaps */
    window_loops lanes, line;
} window_kernels;

INLINE const window_loops *loops_for(const window_kernels *k, ptrdiff_t lines) {
    return lines == 1 ? &k->line : &k->lanes;
}
