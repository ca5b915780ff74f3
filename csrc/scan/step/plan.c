#include "scan/step/plan.h"

#include "parallel/parallel.h"

enum {
    BLOCK = STRIPS * STRIP_BLOCK, /* elements, so that a block's buffers stay in the L1 cache */
    WIDEST_BUNDLE = 2048,
    FEW_LINES = 4,
    MAX_TILE = 1 << 19,
};

static void choose_forms(step_plan *plan) {
    const scan_job *job = plan->job;
    const step_traits *t = plan->traits;
    const operand *x = &job->set.arrays[SLOT_X], *out = &job->set.arrays[SLOT_OUT];
    plan->casts = false;
    for (int k = 0; k < t->inputs; k++)
        plan->casts |= is_lossy(x + k);

    bool has_bytes = is_segmented(job) || has_array(job, SLOT_MASK) ||
                     has_array(job, SLOT_LACKING) ||
                     (skips_nans(job) && (plan->casts || !t->takes_floats));
    plan->flags = has_bytes ? FLAGS_IN_BYTES : skips_nans(job) ? FLAGS_IN_NANS : FLAGS_NONE;

    bool takes_floats = out->stored == FORMAT_F32 && !is_lossy(out);
    plan->reads_floats =
        t->takes_floats && !plan->casts && x->stored == FORMAT_F32 && (takes_floats || t->counts);
    plan->writes_as_is = plan->reads_floats && !t->counts
                             ? takes_floats
                             : is_wide(out) && is_integer(out->stored) == is_integer(job->result);
}

/* Whether each line should go alone, since together they would not fill the lanes and the team. */
static bool goes_by_lines(const step_plan *plan, bool are_rows, bool may_forget) {
    ptrdiff_t lines = space_size(&plan->job->set.across);
    ptrdiff_t few = may_forget ? STRIPS / 2 * plan->team : FEW_LINES;
    return lines == 1 || (are_rows && plan->length >= MIN_TILE && lines < few);
}

static void share_lines(step_plan *plan, bool may_forget) {
    plan->bundling.lines = 1;
    plan->bundles = space_size(&plan->job->set.across);
    plan->count = smaller(plan->length, BLOCK);
    plan->has_strips = may_forget && plan->length >= MIN_TILE;
    /* Without strips, a second thread can still take a line's page faults. */
    int useful = plan->has_strips ? MAX_THREADS : plan->bundles * (plan->job->new_result ? 2 : 1);
    plan->team = team_that_can_wait(smaller(plan->team, useful));
    if (plan->has_strips || (plan->team > plan->bundles && plan->length >= MIN_TILE)) {
        ptrdiff_t page = HUGE_PAGE / size_of(plan->job->set.arrays[SLOT_OUT].stored);
        ptrdiff_t share = divide_up(plan->length, divide_up(plan->team, plan->bundles));
        plan->tile = smaller(smaller(page, MAX_TILE), larger(share, MIN_TILE));
    } else {
        plan->team = smaller(plan->team, plan->bundles);
    }
}

static void share_bundles(step_plan *plan, block_limits limits, bool are_rows) {
    const line_set *set = &plan->job->set;
    bundling *b = &plan->bundling;
    if (are_rows && count_bundles(set, b) < plan->team)
        b->lines = smaller(b->lines, larger(isa.lanes, STRIPS / 2));
    plan->bundles = count_bundles(set, b);
    plan->count = block_count(b, limits, plan->length);
    plan->team = smaller(plan->team, plan->bundles);
}

void plan_steps(step_plan *plan, const scan_job *job) {
    const line_set *set = &job->set;
    plan->job = job;
    plan->kernels = (const step_kernels *)job->kernels;
    plan->traits = plan->kernels->traits;
    plan->length = space_size(&set->along);
    choose_forms(plan);

    ptrdiff_t elements = count_elements(set);
    block_limits limits = {BLOCK, PTRDIFF_MAX, WIDEST_BUNDLE};
    plan->team = team_for(smaller(elements, PTRDIFF_MAX / 16) * (1 + plan->traits->words));
    plan->bundling = balance_bundling(set, limits, plan->team);
    plan->bundling.by_rows = false;
    plan->tile = plan->has_strips = false;
    const dimension *neighbours = &set->across.dims[plan->bundling.dimension];
    bool are_rows = dimension_span(set->along.dims) <= dimension_span(neighbours);
    bool may_forget = plan->traits->forgets || is_segmented(job);
    bool by_lines = goes_by_lines(plan, are_rows, may_forget);
    if (by_lines)
        share_lines(plan, may_forget);
    else
        share_bundles(plan, limits, are_rows);

    plan->prefetches = is_worth_prefetching(elements, &set->arrays[SLOT_X]);
    bool fills_pages = plan->bundling.lines == neighbours->size || plan->count == plan->length;
    plan->streaming = !by_lines && !are_rows && is_worth_streaming(job, elements, fills_pages);
    plan->writes_through = plan->writes_as_is && !plan->streaming && !is_in_place(set);
}
