/* Cuts a line into runs: its segments, its groups, or the segments of its groups. */
#pragma once

#include "scan/window/pieces.h"

typedef struct {
    ptrdiff_t *order; /* the positions, one group after another; NULL without groups */
    ptrdiff_t groups;
    ptrdiff_t *ends; /* of each group in that order. Without groups, the line is one. */
} grouping;

typedef struct {
    ptrdiff_t count, room;
    ptrdiff_t *ends; /* in the grouping's order; to be freed */
} run_list;

/* These return whether there was memory. The grouping is to be freed either way. */
bool sort_by_group(const window_plan *plan, grouping *g);
void free_grouping(grouping *g);

/* For the first line of a piece that has its views. */
bool find_runs_of(piece_buffers *o, piece *p, const grouping *g, run_list *runs);

/* The first run that ends after a position. */
ptrdiff_t run_at(const run_list *runs, ptrdiff_t at);

INLINE void aim_at_run(piece *p, const run_list *runs, ptrdiff_t index) {
    p->begin = index ? runs->ends[index - 1] : 0;
    p->length = runs->ends[index] - p->begin;
}
