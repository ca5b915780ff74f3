/* One thread's buffers for windows by count, and the moves between them and the arrays. */
#pragma once

#include "scan/window/pieces.h"

typedef struct {
    piece_buffers *io;
    piece *pieces; /* the pieces that wait for the lanes to fill */
    int waiting;
    bool goes_across; /* the lanes are the lines of one piece */
    planes inputs[2], outputs;
    planes rows; /* INPUT_PLANES for each lane, for pieces that cannot be used in place */
    word *suffixes;
    word *prefixes, *checkpoints; /* for panes in parts; a set has a summary for each lane */
    prefetcher ahead[PREFETCHERS];
    ptrdiff_t in_place; /* elements that were read and written where they lie */
} counted_buffers;

INLINE ptrdiff_t set_words(const window_plan *plan) {
    return round_up(plan->width, isa.lanes) * plan->kernels->words;
}

INLINE void counted_buffers_init(counted_buffers *c, piece_buffers *io, arena *a) {
    const window_plan *plan = io->plan;
    ptrdiff_t count = plan->count, size = count * plan->width;
    int strips = plan->goes_across ? 0 : isa.lanes, lanes = plan->width == 1 ? 1 : isa.lanes;
    c->io = io;
    c->pieces = (piece *)take_bytes(a, larger(1, strips) * sizeof(piece));
    c->waiting = c->in_place = 0;
    UNROLLED (k, PREFETCHERS)
        c->ahead[k] = (prefetcher){0};
    for (int k = 0; k < 2; k++)
        c->inputs[k] = take_planes(a, INPUT_PLANES, size, 0);
    c->outputs = take_planes(a, OUTPUTS, size, 0);
    c->rows = take_planes(a, strips * INPUT_PLANES, count, 0);
    c->suffixes =
        take_planes(a, 1, larger((count + 1) * lanes, count + PLANE_SLACK) * plan->kernels->words,
                    0)
            .data;
    if (plan->in_parts) {
        bool has_older = plan->size < plan->length + plan->shift + 1;
        c->prefixes = take_planes(a, 1, set_words(plan), 0).data;
        c->checkpoints = take_planes(a, has_older, plan->size / count * set_words(plan), 0).data;
    }
}

INLINE ptrdiff_t busy_lanes(const counted_buffers *c) {
    return c->goes_across ? c->pieces->lines : isa.lanes;
}

/* These take `count` positions of every waiting piece. `offset` counts from each piece's first
 * position, and is negative in its halo. Both give a buffer, unless the kernel can use the arrays
 * themselves. */
planes load_lanes(counted_buffers *c, ptrdiff_t offset, ptrdiff_t count, planes buffer);
planes place_for_results(counted_buffers *c, ptrdiff_t offset, ptrdiff_t count);

void store_lanes(counted_buffers *c, ptrdiff_t offset, ptrdiff_t count, planes outputs);

/* Aims at positions that will soon be read or written, assuming evenly spaced pieces. */
prefetcher prefetcher_for_lanes(const counted_buffers *c, slot s, ptrdiff_t offset,
                                ptrdiff_t count);

/* Makes that the prefetcher `k` of the kernel, if the job prefetches. */
INLINE void aim_ahead(counted_buffers *c, int k, slot s, ptrdiff_t offset, ptrdiff_t count) {
    if (c->io->plan->prefetches)
        c->ahead[k] = prefetcher_for_lanes(c, s, offset, count);
}
