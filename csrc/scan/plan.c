#include "scan/plan.h"

#include "parallel/parallel.h"

enum {
    BLOCK_WORDS = 2048, /* in the planes of x together, so that a block stays in the L1 cache */
    MIN_ROW = 3,
    SHORT_ROW = 48,
    MAX_KEPT_PLANES = 8,
};

static ptrdiff_t work_of(const scan_job *job, const scan_kernels *kernels, ptrdiff_t elements) {
    int cost = job->kind == SCAN_LOGSUMEXP ? 8 : kernels->parts;
    return smaller(elements, PTRDIFF_MAX / 16) * (cost + (job->type != FORMAT_F32 && cost == 1));
}

/* A short row spends much of its time starting and ending, but for one that fits a group. It is
 * better transposed if that is cheap, as for narrow floats, or if it has resets to look at. */
static ptrdiff_t shortest_row(const scan_job *job, ptrdiff_t length) {
    bool transposes_cheaply = domain_of(job->type) == REAL && job->type != FORMAT_F64;
    return is_segmented(job) || (transposes_cheaply && length > GROUP) ? SHORT_ROW : MIN_ROW;
}

scan_plan plan_scan(const scan_job *job) {
    const line_set *set = &job->set;
    const scan_kernels *kernels = kernels_for(job->kind, job->type);
    ptrdiff_t length = space_size(&set->along), elements = length * space_size(&set->across);
    block_limits limits = {BLOCK_WORDS / kernels->parts, shortest_row(job, length), MAX_LINES};

    scan_plan plan = {.team = team_for(work_of(job, kernels, elements))};
    plan.bundling = balance_bundling(set, limits, plan.team);
    plan.bundles = count_bundles(set, &plan.bundling);
    plan.count = block_count(&plan.bundling, limits, length);

    if (plan.team > 1) {
        /* Chaining costs about a quarter more work, so it must save more idle time than that. */
        plan.chained = idle_share(plan.bundles, plan.team) > 0.2 && length > TILE;
        plan.team = plan.chained ? team_that_can_wait(plan.team) : smaller(plan.team, plan.bundles);
        plan.chained &= plan.team > 1;
        plan.keeps_tile = plan.chained && plan.bundling.lines * kernels->parts <= MAX_KEPT_PLANES;
    }

    const operand *out = &set->arrays[SLOT_OUT];
    plan.prefetches = is_worth_prefetching(elements, &set->arrays[SLOT_X]);
    /* A new page is in the cache when it has been cleared, if one thread then fills it at once. */
    bool fills_new_pages =
        job->out_is_new && !plan.chained && (plan.bundling.by_rows || plan.count == length);
    plan.streaming =
        outgrows_cache(elements * size_of(out->stored)) && !is_in_place(set) && !fills_new_pages;
    return plan;
}
