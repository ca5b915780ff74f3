/* One thread's memory, and its place in a bundle. */
#pragma once

#include <string.h>

#include "array/arena.h"
#include "array/passes.h"
#include "parallel/pages.h"
#include "scan/tree/plan.h"

typedef struct {
    const tree_plan *plan;
    view views[SLOTS];
    frontier frontier;
    bool last_is_stale; /* frontier.last has yet to be worked out from the running values */
    bool is_settled;
    bool ends_turn;           /* in a chain, the tile after this one is another thread's */
    const fresh_pages *pages; /* if not NULL, it claims them as it goes */
    block block;
    bool has_elements, has_resets; /* whether the block's are loaded */

    planes local, y; /* the memory into which block.local and block.y point */
    word *gaps;      /* flags of the skipped elements */
    char *resets, *staging;
    unsigned faults;
} worker;

INLINE bool has(const worker *w, slot s) { return has_array(w->plan->job, s); }

INLINE void copy_planes(planes to, planes from, int parts, ptrdiff_t words) {
    for (int p = 0; p < parts; p++)
        memcpy(plane(to, p), plane(from, p), words * sizeof(word));
}

void worker_init(worker *w, const tree_plan *plan, arena *a);
size_t worker_scratch_bytes(const tree_plan *plan);

/* Turns to a bundle, with the frontier before its first element. */
void enter_bundle(worker *w, ptrdiff_t index);

/* Saves a stream's frontier after the bundle's last element. */
void leave_bundle(worker *w);

/* Takes the running values that a kernel has left. */
void advance_running(frontier *f);

/* The latest results. */
planes last_results(worker *w);

/* Writes the results that belong to one local value of each line. */
void results_of(worker *w, planes local, planes results);

/* Makes the latest results the carry. */
void start_tile(worker *w);

/* Aims the block at the positions from `first`, up to `end` at most. Returns where it stops. */
ptrdiff_t aim_block(worker *w, ptrdiff_t first, ptrdiff_t end);
