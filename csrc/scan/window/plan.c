#include "scan/window/plan.h"

#include "parallel/parallel.h"
#include "scan/segments.h"

enum {
    ACROSS_BUFFER = 1 << 14, /* elements */
    TIMED_BUFFER = 1 << 11,
    TIMED_WIDTH = 64,
    MIN_ROW = 20,
    TILE_ELEMENTS = 1 << 18,
    BLOCKS_IN_STRIP = 4, /* at least, since a strip also reads the block before it */
    GROUP_STRIP = 128,
    TILES_PER_THREAD = 4,
};

/* In positions. Buffers that are wide must be short. */
typedef struct {
    ptrdiff_t least, longest_block, part;
} buffer_lengths;

static const buffer_lengths for_strips = {512, 2048, 1024}, for_bundles = {32, 256, 128};

static void choose_buffers(window_plan *plan, buffer_lengths lengths) {
    plan->in_parts = plan->size > lengths.longest_block;
    plan->count =
        plan->in_parts ? lengths.part : round_up(smaller(lengths.least, plan->length), plan->size);
}

static void choose_lanes(window_plan *plan) {
    const line_set *set = &plan->job->set;
    bool by_time = plan->job->by_time;
    choose_buffers(plan, for_bundles);
    ptrdiff_t widest = by_time ? TIMED_WIDTH : ACROSS_BUFFER / plan->count;
    block_limits limits = {widest * plan->length, by_time ? PTRDIFF_MAX : MIN_ROW, widest};
    plan->bundling = balance_bundling(set, limits, 1);
    plan->goes_across = !plan->has_own_segments && !plan->bundling.by_rows &&
                        (by_time || 2 * plan->bundling.lines >= isa.lanes);
    if (!plan->goes_across)
        plan->bundling = (bundling){.dimension = set->across.rank - 1, .lines = 1};
    /* The positions of a buffer must lie in different sets of the cache. */
    if (plan->bundling.lines % 64 == 0)
        plan->bundling.lines += CACHE_LINE / sizeof(word);
    plan->width = plan->goes_across || by_time ? plan->bundling.lines : isa.lanes;
    plan->bundles = count_bundles(set, &plan->bundling);
    if (by_time)
        plan->count = larger(for_bundles.part, TIMED_BUFFER / plan->width);
    else if (plan->width <= 2 * isa.lanes)
        choose_buffers(plan, for_strips);
}

static void choose_tiles(window_plan *plan) {
    const scan_job *job = plan->job;
    ptrdiff_t length = plan->length, lanes = plan->width / plan->bundling.lines;
    /* The strips of a line: so many that the lanes and the team have work, and none is long. */
    ptrdiff_t shares = plan->team == 1 ? 1 : plan->team * TILES_PER_THREAD;
    ptrdiff_t strips = plan->has_own_segments ? 1 : divide_up(shares * lanes, plan->bundles);
    ptrdiff_t together = plan->goes_across ? space_size(&job->set.across) : plan->width;
    ptrdiff_t longest =
        larger(TILE_ELEMENTS / together, larger(plan->count, BLOCKS_IN_STRIP * plan->size));
    if (length > longest)
        strips = round_up(larger(strips, divide_up(length, longest)), lanes);
    plan->strip = round_up(divide_up(length, strips), plan->size);
    /* Strips that are too few to fill every thread's lanes are still shared. */
    lanes = smaller(lanes, divide_up(divide_up(length, plan->strip) * plan->bundles, plan->team));
    plan->tile = plan->has_own_segments ? length : plan->strip * lanes;
    plan->tiles = divide_up(length, plan->tile);

    if (job->codes && plan->width <= isa.lanes && !is_segmented(job)) {
        ptrdiff_t strip = round_up(larger(GROUP_STRIP, BLOCKS_IN_STRIP * plan->size), plan->size);
        ptrdiff_t tiles = length / larger(job->groups * strip, TILE_ELEMENTS / 8);
        if ((plan->in_shares = tiles >= shares && tiles > 1))
            plan->strip = strip, plan->tiles = tiles;
    }
    plan->team = smaller(plan->team, plan->tiles * plan->bundles);
}

void plan_windows(window_plan *plan, const scan_job *job) {
    *plan = (window_plan){job, (const window_kernels *)job->kernels, space_size(&job->set.along),
                          has_own_segments(job), .size = 1};
    ptrdiff_t elements = count_elements(&job->set);
    ptrdiff_t cost = (1 + plan->kernels->words) * (job->by_time ? 4 : 1);
    plan->team = team_for(smaller(elements, PTRDIFF_MAX / 64) * cost);
    plan->prefetches = !job->codes && is_worth_prefetching(elements, &job->set.arrays[SLOT_X]);
    if (!job->by_time) {
        /* Any longer window holds the whole line, even if it is centred. */
        plan->size = fmin(job->parameters[WINDOW_SIZE], 2.0 * plan->length + 1);
        plan->shift = job->parameters[CENTER] ? (plan->size - 1) / 2 : -job->exclusive;
    }
    choose_lanes(plan);
    choose_tiles(plan);
}
