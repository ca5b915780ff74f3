/* The engine of associative scans, which combines their elements in one fixed order. */
#include <stdlib.h>

#include "base/control.h"
#include "parallel/parallel.h"
#include "scan/tree/chain.h"
#include "scan/tree/range.h"

typedef struct {
    const tree_plan *plan;
    const fresh_pages *pages;
    work_queue bundles;
} bundle_job;

static unsigned bundle_task(void *argument, char *scratch) {
    bundle_job *job = argument;
    worker w;
    worker_init(&w, job->plan, &(arena){(word *)scratch, 0});
    w.pages = job->plan->shares_pages ? job->pages : NULL;
    for (work_share share = {0}; queue_next(&job->bundles, &share);) {
        enter_bundle(&w, share.index);
        scan_range(&w, 0, job->plan->length);
        leave_bundle(&w);
    }
    if (job->plan->non_temporal)
        fence_non_temporal();
    return w.faults;
}

static void report_plan(const tree_plan *plan, plan_report *report) {
    REPORT(report, plan->bundling, by_rows);
    REPORT(report, plan->bundling, lines);
    REPORT(report, *plan, bundles);
    REPORT(report, *plan, team);
    REPORT(report, *plan, chained);
    REPORT(report, *plan, keeps_tile);
    REPORT(report, *plan, turn_tiles);
    REPORT(report, *plan, has_backlog);
    REPORT(report, *plan, prefetches);
    REPORT(report, *plan, non_temporal);
    REPORT(report, *plan, shares_pages);
    REPORT(report, *plan, reads_floats);
    REPORT(report, *plan, writes_floats);
    REPORT(report, *plan, reads_words);
    REPORT(report, *plan, writes_words);
    REPORT(report, *plan, writes_through);
    REPORT(report, *plan, masks_words);
    REPORT(report, *plan, can_settle);
    REPORT(report, *plan, is_one_tile);
    slice block = {0, plan->count, plan->bundling.lines, plan->bundling.by_rows};
    add_fact(report, "kernel_unit", kernel_unit(&block, OCTET));
}

static int run_bundles(const tree_plan *plan, const fresh_pages *pages) {
    bundle_job shared;
    shared.plan = plan;
    shared.pages = pages;
    queue_init(&shared.bundles, plan->bundles, plan->team);
    return run_team(plan->team, bundle_task, &shared, worker_scratch_bytes(plan));
}

static int run_tree(const scan_job *job) {
    tree_plan plan;
    plan_tree(&plan, job);
    if (job->report)
        report_plan(&plan, job->report);
    fresh_pages pages = {0};
    if (plan.shares_pages)
        pages = share_pages(job->new_result, result_bytes(job), plan.team);
    int faults = (plan.chained ? run_chained : run_bundles)(&plan, &pages);
    free(pages.claimed);
    return faults;
}

const scan_engine tree_engine = {"tree", run_tree, .keeps_resets = true};
