/* No tile waits for another, since each reads its own halo: the pane before it. */
#include "scan/window/window.h"

#include <stdlib.h>

#include "parallel/parallel.h"
#include "scan/times.h"
#include "scan/window/counted.h"
#include "scan/window/holistic.h"
#include "scan/window/timed.h"

typedef struct {
    const window_plan *plan;
    grouping grouping;
    run_list runs; /* of all the lines, unless each has its own segments */
    work_queue tiles;
} shared_job;

typedef struct {
    piece_buffers io;
    counted_buffers counted;
    stretch_buffers stretch;
    run_list runs;
    piece run;
} window_worker;

INLINE size_t lay_out(window_worker *w, const window_plan *plan, word *scratch) {
    arena a = {scratch, 0};
    piece_buffers_init(&w->io, plan, &a);
    if (!plan->stretch)
        counted_buffers_init(&w->counted, &w->io, &a);
    return a.used * sizeof(word);
}

static void start_worker(window_worker *w, const shared_job *job, char *scratch) {
    lay_out(w, job->plan, (word *)scratch);
    w->run.order = job->grouping.order;
    w->runs = (run_list){0};
    w->stretch.memory = NULL;
    w->stretch.room = 0;
}

static unsigned cutting_task(void *argument, char *scratch) {
    shared_job *job = argument;
    window_worker w;
    start_worker(&w, job, scratch);
    aim_at_bundle(&w.run, job->plan, 0);
    return find_runs_of(&w.io, &w.run, &job->grouping, &job->runs) ? 0 : OUT_OF_MEMORY;
}

static bool run_range(window_worker *w, ptrdiff_t first, ptrdiff_t end) {
    if (w->io.plan->job->by_time)
        return slide_timed(&w->stretch, &w->io, &w->run, first, end);
    if (w->io.plan->stretch)
        return slide_holistic(&w->stretch, &w->io, &w->run, first, end);
    add_counted(&w->counted, &w->run, first, end);
    return true;
}

static bool run_share(window_worker *w, const run_list *runs, ptrdiff_t tile) {
    for (ptrdiff_t index = 0; index < runs->count; index++) {
        aim_at_run(&w->run, runs, index);
        ptrdiff_t share = divide_up(w->run.length, w->io.plan->tiles);
        if (tile * share < w->run.length &&
            !run_range(w, tile * share, smaller((tile + 1) * share, w->run.length)))
            return false;
    }
    return true;
}

static bool run_tile(window_worker *w, const run_list *runs, ptrdiff_t tile) {
    const window_plan *plan = w->io.plan;
    piece *run = &w->run;
    if (plan->in_shares)
        return run_share(w, runs, tile);
    ptrdiff_t first = tile * plan->tile, end = smaller(first + plan->tile, plan->length);
    for (ptrdiff_t index = run_at(runs, first); first < end; first = runs->ends[index++]) {
        aim_at_run(run, runs, index);
        if (!run_range(w, first - run->begin, smaller(end - run->begin, run->length)))
            return false;
    }
    return true;
}

static unsigned window_task(void *argument, char *scratch) {
    shared_job *job = argument;
    const window_plan *plan = job->plan;
    window_worker w;
    start_worker(&w, job, scratch);
    bool fits = true;
    /* In the order of memory, so that each thread has its own pages of the result. */
    for (work_share share = {0}; fits && queue_next(&job->tiles, &share);) {
        ptrdiff_t tile = 0, bundle = share.index;
        if (plan->tiles > 1) {
            tile = plan->goes_across ? share.index / plan->bundles : share.index % plan->tiles;
            bundle = plan->goes_across ? share.index % plan->bundles : share.index / plan->tiles;
        }
        aim_at_bundle(&w.run, plan, bundle);
        fits = plan->has_own_segments ? find_runs_of(&w.io, &w.run, &job->grouping, &w.runs) &&
                                            run_tile(&w, &w.runs, tile)
                                      : run_tile(&w, &job->runs, tile);
    }
    if (plan->stretch) {
        free(w.stretch.memory);
    } else {
        if (w.counted.waiting)
            finish_counted(&w.counted);
        if (plan->job->report)
            REPORT(plan->job->report, w.counted, in_place);
    }
    free_runs(&w.runs);
    return fits ? w.io.faults : (unsigned)OUT_OF_MEMORY;
}

static void report_plan(const window_plan *plan, plan_report *report) {
    REPORT(report, *plan, cuts_runs);
    REPORT(report, *plan, goes_across);
    REPORT(report, *plan, in_parts);
    REPORT(report, *plan, in_shares);
    REPORT(report, *plan, prefetches);
    REPORT(report, *plan, fetches_next_bundle);
    REPORT(report, *plan, masks_in_passing);
    REPORT(report, *plan, width);
    REPORT(report, *plan, count);
    REPORT(report, *plan, strip);
    REPORT(report, *plan, stretch);
    REPORT(report, *plan, tiles);
    REPORT(report, *plan, team);
}

/* Finds the runs that all the lines share, if they do. Returns 0 or OUT_OF_MEMORY. */
static int find_shared_runs(shared_job *job, size_t scratch) {
    const window_plan *plan = job->plan;
    job->runs = (run_list){0};
    if (!sort_by_group(plan, &job->grouping))
        return OUT_OF_MEMORY;
    if (!plan->cuts_runs)
        job->runs = (run_list){.count = 1, .ends = job->grouping.ends};
    else if (!plan->has_own_segments)
        return run_team(1, cutting_task, job, scratch);
    return 0;
}

static int run_tiles(shared_job *job, size_t scratch) {
    const window_plan *plan = job->plan;
    queue_init(&job->tiles, plan->tiles * plan->bundles, plan->team);
    return run_team(plan->team, window_task, job, scratch);
}

/* Returns the bytes of scratch that a thread needs. */
static size_t make_plan(window_plan *plan, const scan_job *scan) {
    plan_windows(plan, scan);
    window_worker unused;
    size_t scratch = lay_out(&unused, plan, NULL);
    if (scan->report) {
        report_plan(plan, scan->report);
        add_fact(scan->report, "fits_kept_scratch", plan->team == 1 && scratch <= KEPT_SCRATCH);
    }
    return scratch;
}

static int run_windows(const scan_job *scan) {
    int refusal = check_times(scan);
    if (refusal)
        return refusal;
    window_plan plan;
    size_t scratch = make_plan(&plan, scan);
    shared_job job;
    job.plan = &plan;
    int faults = find_shared_runs(&job, scratch);
    if (!faults)
        faults = run_tiles(&job, scratch);
    /* No result overwrites an input, so the job can be done again. */
    if (faults != OUT_OF_MEMORY && faults & NEEDS_CARE) {
        plan.is_careful = true;
        faults = run_tiles(&job, scratch);
    }
    if (scan->report)
        REPORT(scan->report, plan, is_careful);
    free_grouping(&job.grouping);
    free_runs(&job.runs);
    return faults;
}

int slide_over_runs(const scan_job *scan, const grouping *g, const run_list *runs) {
    window_plan plan;
    size_t scratch = make_plan(&plan, scan);
    return run_tiles(&(shared_job){.plan = &plan, .grouping = *g, .runs = *runs}, scratch);
}

const scan_engine window_engine = {"window", run_windows, .keeps_resets = false};
