#include "scan/step/plan.h"

#include "array/prefetch.h"
#include "parallel/pages.h"
#include "parallel/parallel.h"
#include "scan/step/rows.h"

enum {
    MIN_ROW = 20, /* shorter rows are gathered into columns, many at once */
    MIN_SKIMMED = 512,
    SKIMMING_TEAM = 3, /* for each line; one skim cannot keep more threads busy */
    DEPTH = 8,
    CROWDED_DEPTH = 4, /* for positions that share a set of the cache */
    FEW_LINES = 24,
    FEW_CACHED_LINES = 80,
    SHORT_LINE = 32,
    SMALL_STATE = 4,         /* words */
    CACHED_STATES = 1 << 16, /* words of a bundle's groups */
    MAX_TILE = 1 << 19,      /* for narrow types, whose huge page would hold more */
};

/* Whether every output holds just what a kernel writes: words, or if it `reads_floats` float32. */
static bool outputs_hold(const scan_job *job, bool reads_floats) {
    bool all = true;
    for (int k = 0; k < job->op->traits->outputs; k++) {
        const operand *out = &job->set.arrays[output_slot(job, k)];
        all &= reads_floats && !gives_int64(job->op->traits, k)
                   ? out->stored == FORMAT_F32 && !is_lossy(out)
                   : is_wide(out) && is_integer(out->stored) == is_integer(result_format(job, k));
    }
    return all;
}

/* In a sum or a product of words, a masked element acts just as the identity does. */
static bool can_fill_gaps(const scan_job *job) {
    return (job->op->algebra == ALGEBRA_SUM || job->op->algebra == ALGEBRA_PRODUCT) &&
           !job->is_datetime && is_wide(&job->set.arrays[SLOT_X]);
}

static void choose_forms(step_plan *plan) {
    const scan_job *job = plan->job;
    const step_traits *t = plan->traits;
    const operand *x = &job->set.arrays[SLOT_X];
    plan->casts = false;
    for (int k = 0; k < plan->inputs; k++)
        plan->casts |= is_lossy(x + k);

    bool has_bytes = is_segmented(job) || (has_array(job, SLOT_MASK) && !can_fill_gaps(job)) ||
                     (has_array(job, SLOT_MISSING) && plan->kernels->may_lack()) ||
                     (skips_nans(job) && (plan->casts || !can_find_nans(t)));
    /* A group's start value, or its earlier chunks, may have a NaN to skip where x has none. */
    has_bytes |=
        is_grouped(plan) && job->nan != NAN_PROPAGATE && !skips_nans(job) && !is_integer(job->type);
    plan->flags = has_bytes ? FLAGS_IN_BYTES : skips_nans(job) ? FLAGS_IN_NANS : FLAGS_NONE;

    plan->reads_floats = t->takes_floats && !is_grouped(plan) && !plan->casts &&
                         x->stored == FORMAT_F32 && outputs_hold(job, true);
    plan->writes_as_is = plan->reads_floats || outputs_hold(job, false);
    plan->marks_nulls = job->is_total && has_array(job, SLOT_MISSING) &&
                        job->op->algebra != ALGEBRA_COUNT &&
                        (has_array(job, SLOT_MASK) || job->is_stream);
}

/* Whether each line should go alone, since together they would not fill the lanes and the team. */
static bool goes_by_lines(const step_plan *plan) {
    ptrdiff_t lines = space_size(&plan->job->set.across);
    ptrdiff_t few = ROWS_AT_ONCE(isa.lanes) * (plan->may_forget ? plan->team : 1);
    return plan->bundling.by_rows && plan->length >= MIN_SPECULATED && lines < few;
}

static void share_lines(step_plan *plan) {
    plan->bundling.lines = 1;
    plan->bundling.by_rows = false;
    plan->bundles = space_size(&plan->job->set.across);
    plan->count = smaller(plan->length, STEP_BLOCK);
    bool speculates = plan->may_forget && plan->length >= MIN_SPECULATED;
    bool skims =
        plan->traits->has_costly_result && plan->length >= MIN_SKIMMED && !is_grouped(plan);
    /* Strips must be evenly spaced, which those of a flattened array may not be. */
    if ((!speculates && !skims) || plan->job->set.along.rank > 1)
        return;
    plan->strips = ROWS_AT_ONCE(isa.lanes);
    plan->team = team_that_can_wait(
        speculates ? plan->team : smaller(plan->team, SKIMMING_TEAM * plan->bundles));
    /* A huge page of a new result then has one thread to fault it in. */
    ptrdiff_t page = HUGE_PAGE / size_of(plan->job->set.arrays[SLOT_OUT].stored);
    ptrdiff_t share = divide_up(plan->length, divide_up(plan->team, plan->bundles));
    plan->tile = smaller(smaller(page, MAX_TILE), larger(share, MIN_SPECULATED));
}

static void share_bundles(step_plan *plan, block_limits limits, ptrdiff_t neighbours) {
    bundling *b = &plan->bundling;
    if (b->by_rows)
        b->lines = smaller(round_up(b->lines, ROWS_AT_ONCE(isa.lanes)), neighbours);
    /* Rows that need no buffers lose nothing by longer blocks, and start fewer. */
    if (b->by_rows && plan->writes_as_is && !plan->casts && plan->flags != FLAGS_IN_BYTES &&
        !is_grouped(plan))
        limits.size *= 8;
    plan->bundles = count_bundles(&plan->job->set, b);
    plan->count = block_count(b, &limits, plan->length);
}

/* Depth pays if states are large, or so few that each would wait for its own store. */
static int choose_depth(const step_plan *plan, bool is_cached) {
    ptrdiff_t step = plan->job->set.along.dims[0].stride[SLOT_X];
    if (plan->bundling.lines <= (is_cached ? FEW_CACHED_LINES : FEW_LINES))
        return DEPTH;
    if (plan->traits->words <= SMALL_STATE || plan->length < SHORT_LINE)
        return 1;
    return step % (CACHE_SET_SPAN / 4) ? DEPTH : CROWDED_DEPTH;
}

static void choose_loops(step_plan *plan, bool is_columns) {
    const line_set *set = &plan->job->set;
    const operand *x = &set->arrays[SLOT_X];
    bool is_cached = !is_worth_prefetching(count_elements(set), x);
    bool is_long = plan->length >= SHORT_LINE;
    bool is_dense = set->along.dims[0].stride[SLOT_X] == plan->bundling.lines * size_of(x->stored);
    plan->depth = is_columns && !is_grouped(plan) ? choose_depth(plan, is_cached) : 1;
    /* In the order of memory, it is cheaper to spill into the next position, if that follows. */
    plan->overlaps_from = !is_columns || is_grouped(plan) ? plan->length
                          : plan->depth == 1 && is_dense  ? plan->length - isa.lanes
                                                          : 0;
    bool keeps_up = plan->depth == 1 && is_dense && is_short_step(plan->traits);
    plan->prefetches = is_columns && !is_cached && !keeps_up && plan->depth != CROWDED_DEPTH;
    plan->tries_shortcut =
        is_long && plan->traits->gets_steady && plan->traits->gets_steady(plan->job);
}

int team_for_steps(const step_plan *plan) {
    ptrdiff_t elements = smaller(count_elements(&plan->job->set), PTRDIFF_MAX / 64);
    return team_for(elements * (1 + plan->traits->words));
}

void plan_steps(step_plan *plan, const scan_job *job) {
    const line_set *set = &job->set;
    plan->job = job;
    plan->kernels = (const step_kernels *)job->kernels;
    plan->traits = plan->kernels->traits;
    plan->inputs = step_inputs(plan->traits);
    plan->outputs = plan->traits->op->outputs;
    plan->length = space_size(&set->along);
    plan->identity = identity_of(job);
    choose_forms(plan);

    block_limits limits = {STEP_BLOCK, MIN_ROW, WIDEST_BUNDLE};
    if (is_grouped(plan))
        limits.max_lines =
            smaller(WIDEST_BUNDLE, larger(1, CACHED_STATES / plan->traits->words / job->groups));
    plan->team = team_for_steps(plan);
    plan->bundling = balance_bundling(set, &limits, plan->team);
    plan->tile = plan->strips = 0;
    ptrdiff_t neighbours = set->across.dims[plan->bundling.dimension].size;
    bool resets_forget = is_segmented(job) && !plan->traits->is_opaque;
    plan->may_forget = (plan->traits->forgets || resets_forget) && !is_grouped(plan);
    bool by_lines = neighbours == 1 || goes_by_lines(plan);
    if (by_lines)
        share_lines(plan);
    else
        share_bundles(plan, limits, neighbours);

    plan->has_helper = !plan->strips && plan->team > plan->bundles && job->new_result;
    if (!plan->strips)
        plan->team = smaller(plan->team, plan->bundles + plan->has_helper);

    bool is_columns = !by_lines && !plan->bundling.by_rows;
    plan->shares_pages = is_columns && job->new_result && plan->bundling.lines < neighbours &&
                         plan->count < plan->length && plan->team > 1;
    choose_loops(plan, is_columns);
    plan->non_temporal = is_columns && should_bypass_cache(job, true);
    plan->writes_through = plan->writes_as_is && !plan->non_temporal && !is_in_place(set);
}
