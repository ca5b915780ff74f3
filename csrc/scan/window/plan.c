#include "scan/window/plan.h"

#include "parallel/parallel.h"
#include "scan/segments.h"

enum {
    SHORT_BUFFER = 128, /* positions */
    LONGEST_BLOCK = 256,
    ACROSS_BUFFER = 1 << 14, /* elements */
    TIMED_BUFFER = 1 << 11,
    TIMED_WIDTH = 64,
    MIN_ROW = 20,
    LONGEST_TILE = 1 << 18,
    BLOCKS_IN_STRIP = 8, /* so that the block before it is a small share of what it reads */
    TILES_PER_THREAD = 4,
};

static void choose_blocks(window_plan *plan) {
    const word *parameters = plan->job->parameters;
    /* Any longer window holds the whole line, even if it is centred. */
    plan->size = fmin(parameters[WINDOW_SIZE], 2.0 * plan->length + 1);
    plan->shift = parameters[CENTER] ? (plan->size - 1) / 2 : -plan->job->exclusive;
    plan->in_parts = plan->size > LONGEST_BLOCK;
    plan->count = plan->in_parts ? SHORT_BUFFER : round_up(SHORT_BUFFER / 2, plan->size);
}

static void choose_lanes(window_plan *plan) {
    const line_set *set = &plan->job->set;
    bool is_timed = has_times(plan->job);
    ptrdiff_t widest = is_timed ? TIMED_WIDTH : ACROSS_BUFFER / plan->count;
    block_limits limits = {widest * plan->length, is_timed ? PTRDIFF_MAX : MIN_ROW, widest};
    plan->bundling = balance_bundling(set, limits, 1);
    plan->goes_across = !plan->has_own_segments && !plan->bundling.by_rows &&
                        (is_timed || 2 * plan->bundling.lines >= isa.lanes);
    if (!plan->goes_across)
        plan->bundling = (bundling){.dimension = set->across.rank - 1, .lines = 1};
    plan->width = plan->goes_across || is_timed ? plan->bundling.lines : isa.lanes;
    plan->bundles = count_bundles(set, &plan->bundling);
    if (is_timed)
        plan->count = larger(SHORT_BUFFER, TIMED_BUFFER / plan->width);
}

static void choose_tiles(window_plan *plan) {
    ptrdiff_t length = plan->length, lanes = plan->width / plan->bundling.lines;
    /* The strips of a line: so many that the lanes and the team have work, and none is long. */
    ptrdiff_t shares = plan->team == 1 ? 1 : plan->team * TILES_PER_THREAD;
    ptrdiff_t strips = plan->has_own_segments ? 1 : divide_up(shares * lanes, plan->bundles);
    ptrdiff_t longest = larger(LONGEST_TILE / plan->width, BLOCKS_IN_STRIP * plan->size);
    if (length > longest)
        strips = round_up(larger(strips, divide_up(length, longest)), lanes);
    plan->strip = round_up(divide_up(length, strips), plan->size);
    plan->tile = plan->has_own_segments ? length : plan->strip * lanes;
    plan->tiles = divide_up(length, plan->tile);
    plan->team = smaller(plan->team, plan->tiles * plan->bundles);
}

void plan_windows(window_plan *plan, const scan_job *job) {
    *plan = (window_plan){job, (const window_kernels *)job->kernels, space_size(&job->set.along),
                          has_own_segments(job), .size = 1};
    ptrdiff_t cost = (1 + plan->kernels->words) * (has_times(job) ? 4 : 1);
    plan->team = team_for(smaller(count_elements(&job->set), PTRDIFF_MAX / 64) * cost);
    if (!has_times(job))
        choose_blocks(plan);
    choose_lanes(plan);
    choose_tiles(plan);
}
