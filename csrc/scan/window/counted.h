/* Windows of so many elements. Blocks have that size, and count from the start of the run. */
#pragma once

#include "scan/window/lanes.h"
#include "scan/window/pieces.h"

typedef struct {
    porter *porter;
    piece *pieces; /* those that wait for the lanes to fill */
    int waiting;
    bool goes_across; /* the lanes are the lines of one piece */
    planes inputs[2], outputs;
    planes rows; /* INPUT_PLANES for each lane, where its array cannot be used as it lies */
    word *suffixes;
    word *prefixes, *checkpoints; /* for blocks in parts; a set has a summary for each lane */
    prefetcher ahead[PREFETCHERS];
    ptrdiff_t in_place; /* elements that were read and written where they lie */
} counter;

void counter_init(counter *c, porter *o, arena *a);

/* Takes the strips of a run that begin in [first, end). Their results may wait. */
void add_counted(counter *c, piece *run, ptrdiff_t first, ptrdiff_t end);
void finish_counted(counter *c);

/* The first position of a run that the windows of later elements need. */
ptrdiff_t counted_tail(const window_plan *plan, const piece *run);
