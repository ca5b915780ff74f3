/* Cuts a line into runs: its segments, its groups, or the segments of its groups. */
#pragma once

#include <stdlib.h>

#include "scan/window/pieces.h"

typedef struct {
    ptrdiff_t *order; /* the positions, one group after another; NULL without groups */
    ptrdiff_t groups;
    ptrdiff_t *ends;    /* of each group in that order */
    ptrdiff_t only_end; /* without groups the line is one, and `ends` points here */
    group_order *owned; /* what holds `order` and `ends`, unless the job's orders keep it */
} grouping;

typedef struct {
    ptrdiff_t count, room;
    ptrdiff_t *ends; /* in the grouping's order; borrowed if there is no `room` */
} run_list;

INLINE void free_runs(run_list *runs) {
    if (runs->room)
        free(runs->ends);
}

/* These return whether there was memory. The grouping is to be freed either way. */
bool sort_by_group(const window_plan *plan, grouping *g);
void free_grouping(grouping *g);

/* Finds the runs in the first line of the bundle at which `p` is aimed. */
bool find_runs_of(piece_buffers *io, piece *p, const grouping *g, run_list *runs);

/* The first run that ends after a position. */
ptrdiff_t run_at(const run_list *runs, ptrdiff_t at);

INLINE void aim_at_run(piece *p, const run_list *runs, ptrdiff_t index) {
    p->begin = index ? runs->ends[index - 1] : 0;
    p->length = runs->ends[index] - p->begin;
}
