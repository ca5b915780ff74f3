/* The step engine. Its results have the bits of the plain loop, which takes one element after
 * another. */
#include <stdlib.h>

#include "base/control.h"
#include "parallel/pages.h"
#include "parallel/parallel.h"
#include "scan/step/block.h"
#include "scan/step/groups.h"
#include "scan/step/relay.h"
#include "scan/times.h"

typedef struct {
    const step_plan *plan;
    work_queue bundles;
} bundle_job;

/* Threads that meet on a fresh huge page would each clear one. So each thread faults in its own
 * share of the pages a little ahead of the scan, which also leaves them in the cache. */
static void step_ahead_of_faults(worker *w, int turn) {
    const step_plan *plan = w->plan;
    const view *out = &w->views[SLOT_OUT];
    ptrdiff_t step = out->along->dims[0].stride[SLOT_OUT], ahead = (step < 0 ? -2 : 2) * HUGE_PAGE;
    ptrdiff_t positions = round_up(larger(1, HUGE_PAGE / 2 / labs(step)), plan->count);
    for (ptrdiff_t first = 0; first < plan->length; first += positions) {
        uintptr_t place = (uintptr_t)out->array.data + first * step + ahead;
        bool is_inside = place - (uintptr_t)plan->job->new_result < (size_t)result_bytes(plan->job);
        if (is_inside && place / HUGE_PAGE % plan->team == (size_t)turn)
            touch_range((char *)place, 1, false);
        step_range(w, first, smaller(first + positions, plan->length));
    }
}

static unsigned bundle_task(void *argument, char *scratch) {
    bundle_job *job = argument;
    worker w;
    step_worker_init(&w, job->plan, &job->plan->bundling, job->plan->count,
                     &(arena){(word *)scratch, 0});
    for (work_share share = {0}; queue_next(&job->bundles, &share);) {
        if (share.index == job->plan->bundles) {
            const scan_job *scan = job->plan->job;
            touch_range(scan->new_result, result_bytes(scan), scan->reverse);
            continue;
        }
        view_lines(&w, share.index);
        (is_grouped(job->plan) ? start_groups : start_states)(&w);
        if (job->plan->shares_pages)
            step_ahead_of_faults(&w, share.index % job->plan->team);
        else
            step_range(&w, 0, job->plan->length);
        (is_grouped(job->plan) ? end_groups : end_states)(&w);
    }
    if (job->plan->non_temporal)
        fence_non_temporal();
    report_usage(&w);
    return w.faults;
}

static void report_plan(const step_plan *plan, plan_report *report) {
    REPORT(report, plan->bundling, by_rows);
    REPORT(report, plan->bundling, lines);
    REPORT(report, *plan, bundles);
    REPORT(report, *plan, team);
    REPORT(report, *plan, tile);
    REPORT(report, *plan, strips);
    REPORT(report, *plan, has_helper);
    REPORT(report, *plan, shares_pages);
    REPORT(report, *plan, non_temporal);
    REPORT(report, *plan, reads_floats);
    REPORT(report, *plan, writes_as_is);
    REPORT(report, *plan, writes_through);
    add_fact(report, "reads_flag_bytes", plan->flags == FLAGS_IN_BYTES);
}

static int run_steps(const scan_job *job) {
    int refusal = check_times(job);
    if (refusal)
        return refusal;
    step_plan plan;
    plan_steps(&plan, job);
    if (job->report)
        report_plan(&plan, job->report);
    if (plan.strips)
        return run_relay(&plan);
    bundle_job shared;
    shared.plan = &plan;
    queue_init(&shared.bundles, plan.bundles + plan.has_helper, plan.team);
    return run_team(plan.team, bundle_task, &shared, step_worker_bytes(&plan));
}

const scan_engine step_engine = {"step", run_steps, .keeps_resets = false};
