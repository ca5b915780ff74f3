#include "scan/window/runs.h"

#include <stdlib.h>
#include <string.h>

#include "scan/sorting.h"

enum { FLAGS_AT_ONCE = 1024 };

bool sort_by_group(const window_plan *plan, grouping *g) {
    const scan_job *job = plan->job;
    *g = (grouping){NULL, 1, &g->only_end, plan->length, NULL};
    if (!job->codes)
        return true;
    kept_orders unshared = {NULL, NULL}, *orders = job->orders ? job->orders : &unshared;
    group_order *_Atomic *kept = job->reverse ? &orders->backward : &orders->forward;
    group_order *sorted = atomic_load(kept), *none = NULL;
    bool reuses = sorted && sorted->groups == job->groups && sorted->length == plan->length;
    if (job->report)
        add_fact(job->report, "reuses_order", reuses);
    if (!reuses) {
        if (!(sorted = sort_positions(job)))
            return false;
        /* Of threads that sort at once, only the first keeps its order. */
        if (!job->orders || !atomic_compare_exchange_strong(kept, &none, sorted))
            g->owned = sorted;
    }
    g->groups = job->groups, g->ends = sorted->ends, g->order = sorted->ends + job->groups;
    return true;
}

void free_grouping(grouping *g) { free(g->owned); }

static bool end_run(run_list *runs, ptrdiff_t end) {
    if (end == (runs->count ? runs->ends[runs->count - 1] : 0))
        return true;
    if (runs->count == runs->room) {
        ptrdiff_t room = 16 + runs->room * 3 / 2, *ends = realloc(runs->ends, room * sizeof *ends);
        if (!ends)
            return false;
        runs->ends = ends, runs->room = room;
    }
    runs->ends[runs->count++] = end;
    return true;
}

bool find_runs_of(piece_buffers *io, piece *p, const grouping *g, run_list *runs) {
    ptrdiff_t length = io->plan->length, most = smaller(io->size, FLAGS_AT_ONCE), group = 0;
    bool fits = true;
    runs->count = p->begin = 0;
    for (ptrdiff_t first = 0; is_segmented(io->plan->job) && first < length; first += most) {
        char resets[FLAGS_AT_ONCE];
        ptrdiff_t count = smaller(most, length - first);
        read_piece_resets(io, p, first, count, resets);
        for (ptrdiff_t at = 0; at < count; at++) {
            if (!resets[at])
                continue;
            while (g->ends[group] <= first + at)
                fits &= end_run(runs, g->ends[group++]);
            fits &= end_run(runs, first + at);
        }
    }
    while (group < g->groups)
        fits &= end_run(runs, g->ends[group++]);
    return fits;
}

ptrdiff_t run_at(const run_list *runs, ptrdiff_t at) {
    ptrdiff_t index = 0;
    for (ptrdiff_t beyond = runs->count; index < beyond;) {
        ptrdiff_t middle = index + (beyond - index) / 2;
        if (runs->ends[middle] <= at)
            index = middle + 1;
        else
            beyond = middle;
    }
    return index;
}
