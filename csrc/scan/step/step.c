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
    const fresh_pages *pages;
    work_queue bundles;
} bundle_job;

/* Pages are claimed only a little ahead of the scan, which leaves them in the cache. */
static void step_ahead_of_faults(worker *w, const fresh_pages *pages) {
    const step_plan *plan = w->plan;
    const view *out = &w->views[SLOT_OUT];
    ptrdiff_t step = out->along->dims[0].stride[SLOT_OUT];
    ptrdiff_t positions = round_up(larger(1, HUGE_PAGE / 2 / llabs(step)), plan->count);
    for (ptrdiff_t first = 0; first < plan->length; first += positions) {
        claim_pages_ahead(pages, out, first);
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
            for (ptrdiff_t index = 0; index < job->plan->bundles; index++) {
                view_bundle(&job->plan->job->set, &job->plan->bundling, index, w.views);
                claim_pages(job->pages, &w.views[SLOT_OUT], 0, job->plan->length);
            }
            continue;
        }
        view_lines(&w, share.index);
        (is_grouped(job->plan) ? start_groups : start_states)(&w);
        if (job->plan->shares_pages)
            step_ahead_of_faults(&w, job->pages);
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
    REPORT(report, *plan, depth);
    REPORT(report, *plan, prefetches);
    REPORT(report, *plan, tries_shortcut);
    REPORT(report, *plan, has_helper);
    REPORT(report, *plan, shares_pages);
    REPORT(report, *plan, non_temporal);
    REPORT(report, *plan, reads_floats);
    REPORT(report, *plan, writes_as_is);
    REPORT(report, *plan, writes_through);
    add_fact(report, "reads_flag_bytes", plan->flags == FLAGS_IN_BYTES);
}

static int run_bundles(const step_plan *plan, const fresh_pages *pages) {
    bundle_job shared;
    shared.plan = plan;
    shared.pages = pages;
    queue_init(&shared.bundles, plan->bundles + plan->has_helper, plan->team);
    return run_team(plan->team, bundle_task, &shared, step_worker_bytes(plan));
}

static int run_steps(const scan_job *job) {
    int refusal = check_times(job);
    if (refusal)
        return refusal;
    step_plan plan;
    plan_steps(&plan, job);
    if (job->report)
        report_plan(&plan, job->report);
    fresh_pages pages = share_pages(job->new_result, result_bytes(job), plan.team);
    int faults = (plan.strips ? run_relay : run_bundles)(&plan, &pages);
    free(pages.claimed);
    return faults;
}

const scan_engine step_engine = {"step", run_steps, .keeps_resets = false};
