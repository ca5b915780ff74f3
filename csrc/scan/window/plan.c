#include "scan/window/plan.h"

#include "parallel/parallel.h"
#include "scan/segments.h"

enum {
    ACROSS_BUFFER = 1 << 14, /* elements */
    TIMED_BUFFER = 1 << 11,
    TIMED_WIDTH = 64,
    GATHERED_BUFFER = 1 << 12, /* for short rows, which are transposed into columns */
    MIN_ROW = 80,
    MIN_STRIPPED = 80, /* a shorter line costs more to cut into strips than the lanes save */
    TILE_ELEMENTS = 1 << 18,
    PANES_IN_STRIP = 4, /* at least, since a strip also reads a halo of one pane */
    PIECE_COST = 64,    /* of starting the lanes, in positions */
    GROUP_STRIP = 128,
    TILES_PER_THREAD = 4,
    HOLISTIC_COST = 16,
};

/* In positions: the length that a buffer aims for, the longest pane that goes whole, and the parts
 * of a longer one. Bundles are wide, so their buffers must be short. */
typedef struct {
    ptrdiff_t least, longest_pane, part;
} buffer_lengths;

static const buffer_lengths for_strips = {512, 2048, 1024}, for_bundles = {32, 256, 128};

static void choose_buffers(window_plan *plan, buffer_lengths lengths) {
    plan->in_parts = plan->size > lengths.longest_pane;
    plan->count =
        plan->in_parts ? lengths.part : round_up(smaller(lengths.least, plan->length), plan->size);
}

/* Whether the lanes should be the lines of a bundle. If so, it chooses the bundling. */
static bool goes_across(window_plan *plan) {
    const line_set *set = &plan->job->set;
    bool by_time = plan->job->by_time;
    if (plan->has_own_segments || space_size(&set->across) == 1)
        return false;
    choose_buffers(plan, for_bundles);
    ptrdiff_t widest = by_time ? TIMED_WIDTH : ACROSS_BUFFER / plan->count;
    block_limits limits = {by_time ? widest * plan->length : GATHERED_BUFFER,
                           by_time ? PTRDIFF_MAX : MIN_ROW, widest};
    plan->bundling = balance_bundling(set, &limits, 1);
    return !plan->bundling.by_rows && (by_time || 3 * plan->bundling.lines >= isa.lanes);
}

/* A holistic kernel takes one line, so a bundle need only be wide enough to use whole cache lines.
 * A stretch is long beside its halo, which short windows read once for each lane. */
static void choose_stretches(window_plan *plan) {
    enum { WIDEST = 16, LEAST = 1024, ELEMENTS = 4096, LONGEST_IN_BUNDLES = 4096 };
    const line_set *set = &plan->job->set;
    plan->bundling = balance_bundling(set, &(block_limits){ELEMENTS, 0, WIDEST}, 1);
    plan->goes_across = !plan->has_own_segments && !plan->bundling.by_rows &&
                        space_size(&set->across) > 1 && plan->size <= LONGEST_IN_BUNDLES;
    if (!plan->goes_across)
        plan->bundling = (bundling){.dimension = set->across.rank - 1, .lines = 1};
    plan->width = plan->bundling.lines;
    plan->bundles = count_bundles(set, &plan->bundling);
    plan->count = smaller(plan->length, larger(LEAST, ELEMENTS / plan->width));
    plan->stretch = larger(larger(plan->count, smaller(32 * plan->size, ELEMENTS)), 3 * plan->size);
}

static void choose_lanes(window_plan *plan) {
    const line_set *set = &plan->job->set;
    bool by_time = plan->job->by_time;
    plan->goes_across = goes_across(plan);
    if (!plan->goes_across)
        plan->bundling = (bundling){.dimension = set->across.rank - 1, .lines = 1};
    bool fits_whole = plan->length <= GATHERED_BUFFER / plan->bundling.lines;
    /* The positions of a buffer must lie in different sets of the cache. */
    if (plan->bundling.lines % 64 == 0)
        plan->bundling.lines += CACHE_LINE / sizeof(word);
    plan->width = plan->goes_across || by_time ? plan->bundling.lines : isa.lanes;
    plan->bundles = count_bundles(set, &plan->bundling);
    if (by_time)
        plan->stretch = plan->count = larger(for_bundles.part, TIMED_BUFFER / plan->width);
    else if (plan->width <= 2 * isa.lanes)
        choose_buffers(plan, for_strips);
    else if (fits_whole && !plan->in_parts)
        plan->count = round_up(plan->length, plan->size);
}

/* For one thread: the number of strips in a line that takes the fewest steps, with their halos. */
static ptrdiff_t strips_to_fill_lanes(const window_plan *plan) {
    ptrdiff_t best = 1, least = PTRDIFF_MAX, panes = divide_up(plan->length, plan->size);
    for (ptrdiff_t strips = 1; strips <= isa.lanes; strips *= 2) {
        ptrdiff_t steps = smaller(plan->length, divide_up(panes, strips) * plan->size) +
                          (strips > 1) * plan->size / 2;
        ptrdiff_t cost = divide_up(plan->bundles * strips, isa.lanes) * (steps + PIECE_COST);
        if (cost < least)
            best = strips, least = cost;
    }
    return best;
}

static void choose_tiles(window_plan *plan) {
    const scan_job *job = plan->job;
    ptrdiff_t length = plan->length, lanes = plan->goes_across || plan->stretch ? 1 : isa.lanes;
    /* The strips of a line: so many that the lanes and the team have work, and none is long. */
    ptrdiff_t shares = plan->team == 1 ? 1 : plan->team * TILES_PER_THREAD;
    ptrdiff_t strips = plan->has_own_segments ? 1 : divide_up(shares * lanes, plan->bundles);
    if (plan->team == 1 && lanes > 1 && !plan->cuts_runs && plan->bundles > 1)
        strips = strips_to_fill_lanes(plan);
    ptrdiff_t together = plan->goes_across ? space_size(&job->set.across) : plan->width;
    ptrdiff_t longest =
        larger(TILE_ELEMENTS / together, larger(plan->count, PANES_IN_STRIP * plan->size));
    if (length > longest)
        strips = round_up(larger(strips, divide_up(length, longest)), lanes);
    plan->strip = round_up(divide_up(length, strips), plan->size);
    /* Strips that are too few to fill every thread's lanes are still shared. */
    if (plan->team > 1)
        lanes =
            smaller(lanes, divide_up(divide_up(length, plan->strip) * plan->bundles, plan->team));
    plan->tile = plan->has_own_segments ? length : plan->strip * lanes;
    plan->tiles = length <= plan->tile ? 1 : divide_up(length, plan->tile);

    if (job->codes && plan->width <= isa.lanes && !is_segmented(job)) {
        ptrdiff_t panes = is_holistic(plan->kernels) ? 4 * PANES_IN_STRIP : PANES_IN_STRIP;
        ptrdiff_t strip = round_up(larger(GROUP_STRIP, panes * plan->size), plan->size);
        ptrdiff_t tiles = length / larger(job->groups * strip, TILE_ELEMENTS / 8);
        if ((plan->in_shares = tiles >= shares && tiles > 1))
            plan->strip = strip, plan->tiles = tiles;
    }
    plan->team = smaller(plan->team, plan->tiles * plan->bundles);
    /* Buffers need only hold a strip, unless that is shorter than a square to transpose. */
    if (!plan->stretch && !plan->in_parts && plan->strip >= isa.lanes)
        plan->count = smaller(plan->count, plan->strip + (plan->shift > 0) * plan->size);
}

/* Whether a bundle of an array is contiguous float32 or float64 that need no cast. */
static bool is_plain(const window_plan *plan, slot s) {
    const line_set *set = &plan->job->set;
    const operand *array = &set->arrays[s];
    const dimension *neighbours = &set->across.dims[plan->bundling.dimension];
    ptrdiff_t size = size_of(array->stored),
              lines = plan->bundling.lines == 1 ? 1 : neighbours->size;
    return (array->stored == FORMAT_F32 || array->stored == FORMAT_F64) && !is_lossy(array) &&
           !array->swapped && set->along.dims[0].stride[s] == lines * size &&
           (lines == 1 || (lines <= plan->bundling.lines && neighbours->stride[s] == size));
}

static void choose_shortcuts(window_plan *plan) {
    const scan_job *job = plan->job;
    bool is_possible = !job->by_time && !job->codes && !is_integer(job->type);
    plan->reads_in_place = is_possible && !has_array(job, SLOT_MASK) && is_plain(plan, SLOT_X) &&
                           is_plain(plan, SLOT_X + plan->kernels->inputs - 1);
    plan->writes_in_place =
        is_possible && is_plain(plan, SLOT_OUT) &&
        (!has_array(job, SLOT_MISSING) || job->set.arrays[SLOT_OUT].stored == FORMAT_F64);
    plan->masks_in_passing = is_possible && !plan->goes_across && plan->kernels->inputs == 1 &&
                             has_array(job, SLOT_MASK) &&
                             job->set.along.dims[0].stride[SLOT_MASK] == 1 &&
                             is_plain(plan, SLOT_X) && job->set.arrays[SLOT_X].stored == FORMAT_F64;
}

/* A lone short line goes whole through the scalar kernel. */
static void take_as_one_piece(window_plan *plan) {
    plan->goes_across = true;
    plan->bundling = (bundling){.lines = 1};
    plan->width = plan->bundles = plan->tiles = plan->team = 1;
    plan->tile = plan->length;
    plan->count = plan->strip = round_up(plan->length, plan->size);
}

void plan_windows(window_plan *plan, const scan_job *job) {
    plan->job = job;
    plan->kernels = (const window_kernels *)job->kernels;
    plan->length = space_size(&job->set.along);
    plan->has_own_segments = has_own_segments(job);
    bool is_one_run = !job->codes && !is_segmented(job) && !job->tracks;
    plan->cuts_runs = !is_one_run;
    plan->is_careful = needs_lacks(job) || is_holistic(plan->kernels);
    plan->size = 1;
    plan->stretch = plan->shift = plan->in_parts = plan->in_shares = 0;
    ptrdiff_t elements = count_elements(&job->set);
    ptrdiff_t cost = (1 + 2 * plan->kernels->words) * (job->by_time ? 4 : 1);
    cost += is_holistic(plan->kernels) * HOLISTIC_COST;
    plan->team = team_for(smaller(elements, PTRDIFF_MAX / 64) * cost);
    plan->prefetches = !job->codes && is_worth_prefetching(elements, &job->set.arrays[SLOT_X]);
    if (!job->by_time) {
        /* Any longer window holds the whole line, even if it is centred. */
        word size = job->parameters[WINDOW_SIZE], longest = 2.0 * plan->length + 1;
        plan->size = size < longest ? size : longest;
        plan->shift = job->parameters[CENTER] ? (plan->size - 1) / 2 : -job->exclusive;
    }
    if (is_holistic(plan->kernels) && !job->by_time) {
        choose_stretches(plan);
        choose_tiles(plan);
    } else if (is_one_run && !job->by_time && elements == plan->length && elements < MIN_STRIPPED) {
        take_as_one_piece(plan);
    } else {
        choose_lanes(plan);
        choose_tiles(plan);
    }
    plan->fetches_next_bundle =
        plan->goes_across && plan->count >= plan->length &&
        plan->bundling.lines < job->set.across.dims[plan->bundling.dimension].size;
    choose_shortcuts(plan);
}
