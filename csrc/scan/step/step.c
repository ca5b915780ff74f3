/* The engine of plain loops, whose results have the bits of one element after another. */
#include "base/control.h"
#include "parallel/parallel.h"
#include "scan/step/block.h"
#include "scan/step/relay.h"

typedef struct {
    const step_plan *plan;
    work_queue bundles;
} bundle_job;

static size_t lay_out(worker *w, const step_plan *plan, word *scratch) {
    arena a = {scratch, 0};
    step_worker_init(w, plan, plan->bundling, plan->count, &a);
    return a.used * sizeof(word);
}

static unsigned bundle_task(void *argument, char *scratch) {
    bundle_job *job = argument;
    worker w;
    lay_out(&w, job->plan, (word *)scratch);
    for (work_share share = {0}; queue_next(&job->bundles, &share);) {
        view_lines(&w, share.index);
        start_states(&w);
        step_range(&w, 0, job->plan->length);
        end_states(&w);
    }
    if (job->plan->streaming)
        finish_streaming();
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
    REPORT(report, *plan, streaming);
    REPORT(report, *plan, reads_floats);
    REPORT(report, *plan, writes_as_is);
    REPORT(report, *plan, writes_through);
    add_fact(report, "reads_flag_bytes", plan->flags == FLAGS_IN_BYTES);
}

static int run_steps(const scan_job *job) {
    step_plan plan;
    plan_steps(&plan, job);
    if (job->report)
        report_plan(&plan, job->report);
    if (plan.tile)
        return run_relay(&plan);
    if (plan.streaming)
        touch_new_result(job, plan.team);
    bundle_job shared = {.plan = &plan};
    queue_init(&shared.bundles, plan.bundles, plan.team);
    worker unused;
    return run_team(plan.team, bundle_task, &shared, lay_out(&unused, &plan, NULL));
}

const scan_engine step_engine = {"step", run_steps, .keeps_resets = false};
