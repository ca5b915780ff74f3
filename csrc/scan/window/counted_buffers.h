/* One thread's buffers for windows by count, and the moves between them and the arrays. */
#pragma once

#include "scan/window/pieces.h"

typedef struct {
    piece_buffers *moving;
    piece *pieces; /* those that wait for the lanes to fill */
    int waiting;
    bool goes_across; /* the lanes are the lines of one piece */
    planes inputs[2], outputs;
    planes rows; /* INPUT_PLANES for each lane, where its array cannot be used as it lies */
    word *suffixes;
    word *prefixes, *checkpoints; /* for blocks in parts; a set has a summary for each lane */
    prefetcher ahead[PREFETCHERS];
    ptrdiff_t in_place; /* elements that were read and written where they lie */
} counted_buffers;

void counted_buffers_init(counted_buffers *c, piece_buffers *o, arena *a);

INLINE ptrdiff_t set_words(const window_plan *plan) {
    return round_up(plan->width, isa.lanes) * plan->kernels->words;
}

INLINE ptrdiff_t busy_lanes(const counted_buffers *c) {
    return c->goes_across ? c->pieces->lines : isa.lanes;
}

/* An offset counts from each piece's first position. */
void load_lanes(counted_buffers *c, ptrdiff_t offset, ptrdiff_t count, planes inputs);
void store_lanes(counted_buffers *c, ptrdiff_t offset, ptrdiff_t count);

/* Aims at positions that will soon be read or written, assuming evenly spaced pieces. */
prefetcher aim_ahead(const counted_buffers *c, slot s, ptrdiff_t offset, ptrdiff_t count);
