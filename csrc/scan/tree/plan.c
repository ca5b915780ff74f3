#include "scan/tree/plan.h"

#include <stdlib.h>

#include "parallel/parallel.h"

enum {
    BLOCK_WORDS = 2048, /* in the planes of x together, so that a block stays in the L1 cache */
    MIN_ROW = 3,
    SHORT_ROW = 48,
    /* Of a tile's local values, 64 KiB each. More than a few leave the L2 cache, which only pays
     * with a backlog. */
    CACHED_PLANES = 8,
    MAX_KEPT_PLANES = 64,
    TEAM_PLANES = 256, /* of all threads together, which share the L3 cache */
    TURN_PLANES = 4,
};

static ptrdiff_t work_of(const scan_job *job, const tree_kernels *kernels, ptrdiff_t elements) {
    int cost = kernels->parts + kernels->extra_cost;
    return smaller(elements, PTRDIFF_MAX / 16) * (cost + (job->type != FORMAT_F32 && cost == 1));
}

/* Rows shorter than this are transposed into columns. The limit is higher where starting a row is
 * costly, as with resets, or where transposing is cheap, as for narrow floats. */
static ptrdiff_t shortest_row(const scan_job *job, ptrdiff_t length) {
    bool transposes_cheaply = domain_of(job->type) == REAL && job->type != FORMAT_F64;
    return is_segmented(job) || (transposes_cheaply && length > OCTET) ? SHORT_ROW : MIN_ROW;
}

static void choose_gaps(tree_plan *plan) {
    const scan_job *job = plan->job;
    plan->start[0] = plan->filler[0] = identity_of(job);
    plan->start[1] = plan->filler[1] = 0;
    plan->marks_gaps = skips_nans(job) && job->nan == NAN_KEEP;
    plan->finds_nans = skips_nans(job);
    if (plan->kernels->passes_nans) {
        plan->filler[0] = NAN;
        plan->finds_nans = plan->marks_gaps;
    }
    plan->has_gaps = plan->finds_nans || has_array(job, SLOT_MASK);
}

/* Whether each bundle's results lie end to end, position after position. */
static bool has_dense_out(const tree_plan *plan) {
    const line_set *set = &plan->job->set;
    const dimension *neighbours = &set->across.dims[plan->bundling.dimension];
    ptrdiff_t lines = plan->bundling.lines, size = size_of(set->arrays[SLOT_OUT].stored);
    return set->along.rank == 1 && llabs(set->along.dims[0].stride[SLOT_OUT]) == lines * size &&
           (lines == 1 || (lines == neighbours->size && neighbours->stride[SLOT_OUT] == size));
}

/* Whether a result is just the carry joined to a local value, in parts of 32 or 64 bits. */
static bool suits_backlog(const tree_plan *plan) {
    const scan_job *job = plan->job;
    const operand *out = &job->set.arrays[SLOT_OUT];
    const tree_kernels *k = plan->kernels;
    int part_size = size_of(out->stored) / parts_of(out->stored);
    return (k->is_indexed ? part_size == sizeof(word) : !k->emit && part_size >= 4) &&
           widest_of(out->stored) == widest_of(job->result) && !is_lossy(out) && !out->swapped &&
           !plan->marks_gaps && !(plan->segmented && job->exclusive) &&
           (plan->bundling.by_rows || job->set.along.dims[0].stride[SLOT_OUT] > 0);
}

static void plan_turns(tree_plan *plan) {
    ptrdiff_t planes = plan->bundling.lines * (plan->kernels->parts + plan->segmented);
    bool is_cached = plan->bundling.lines * plan->kernels->parts <= CACHED_PLANES;
    bool fits = is_cached || planes <= smaller(MAX_KEPT_PLANES, TEAM_PLANES / plan->team);
    plan->has_backlog = plan->non_temporal && fits && has_dense_out(plan) && suits_backlog(plan);
    plan->keeps_tile = is_cached || plan->has_backlog;
    /* The carry must pass through the whole team within a turn, so a large team needs long ones. */
    ptrdiff_t wanted = larger(plan->team / 2, plan->has_backlog ? 2 : 1);
    ptrdiff_t share = plan->length / TILE / plan->team;
    plan->turn_tiles = larger(1, smaller(smaller(wanted, share / 2), TURN_PLANES / planes));
}

static void share_out(tree_plan *plan) {
    const scan_job *job = plan->job;
    const line_set *set = &job->set;
    int parts = plan->kernels->parts;
    ptrdiff_t length = plan->length, elements = length * space_size(&set->across);
    block_limits limits = {parts == 1 ? BLOCK_WORDS : BLOCK_WORDS / MAX_PARTS,
                           shortest_row(job, length), MAX_LINES};

    plan->team = team_for(work_of(job, plan->kernels, elements));
    plan->bundling = balance_bundling(set, &limits, plan->team);
    plan->bundles = count_bundles(set, &plan->bundling);
    plan->count = block_count(&plan->bundling, &limits, length);
    plan->chained = plan->keeps_tile = plan->has_backlog = false;
    plan->turn_tiles = 0;
    if (plan->team > 1) {
        /* Chaining costs about a quarter more work, so it must save more idle time than that. */
        plan->chained = idle_share(plan->bundles, plan->team) > 0.2 && length > TILE;
        plan->team =
            plan->chained ? team_that_can_wait(plan->team) : smaller(plan->team, plan->bundles);
        plan->chained &= plan->team > 1;
    }

    plan->prefetches = is_worth_prefetching(elements, &set->arrays[SLOT_X]);
    bool fills_pages = !plan->chained && (plan->bundling.by_rows || plan->count == length);
    plan->non_temporal = should_bypass_cache(job, fills_pages);
    plan->shares_pages = plan->non_temporal && job->new_result;
    if (plan->chained)
        plan_turns(plan);
}

/* Finds the passes and buffers that this job can do without. */
static void choose_shortcuts(tree_plan *plan) {
    const scan_job *job = plan->job;
    const operand *x = &job->set.arrays[SLOT_X], *out = &job->set.arrays[SLOT_OUT];
    const tree_kernels *k = plan->kernels;
    bool fuses = HAS_VARIANT(k->variants, FUSED, plan->segmented) && !plan->marks_gaps;
    plan->reads_floats = fuses && !plan->has_gaps && fits_floats(x);
    plan->writes_floats = fuses && !(plan->segmented && job->exclusive) &&
                          out->stored == floats_of(job->type) && !is_lossy(out);
    plan->reads_words = is_wide(x) && !plan->has_gaps && !k->lift;
    plan->masks_words =
        is_wide(x) && has_array(job, SLOT_MASK) && !plan->finds_nans && !k->is_indexed;
    plan->writes_words = k->parts == 1 && !k->emit && !plan->marks_gaps && is_wide(out) &&
                         is_integer(out->stored) == is_integer(job->type);
    plan->writes_through = !plan->non_temporal && !job->exclusive && !is_in_place(&job->set);
    plan->can_settle = !plan->segmented && !job->is_stream && !is_lossy(x);
    plan->is_one_tile = k->is_exact && !plan->chained && !job->is_stream;
}

void plan_tree(tree_plan *plan, const scan_job *job) {
    plan->job = job;
    plan->kernels = (const tree_kernels *)job->kernels;
    plan->length = space_size(&job->set.along);
    plan->segmented = is_segmented(job);
    choose_gaps(plan);
    share_out(plan);
    choose_shortcuts(plan);
}
