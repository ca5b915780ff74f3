/* log(sum(exp(x))), with one exp and one log for each element and none in between.
 *
 * A state is the peak so far, and the sum of exp(x - level), where the level is the peak rounded
 * to a multiple of 256. Two sums are then on the same level, or one level and a constant factor
 * apart, or so far apart that the lower one cannot matter. A NaN travels in the sum. */
#include "base/math.h"
#include "scan/tree/define.h"

#define LEVEL_STEP 256.0
#define ONE_LEVEL_DOWN 6.616261056709485e-112 /* exp(-LEVEL_STEP) */

/* Adding this rounds to a multiple of LEVEL_STEP. */
#define LEVEL_SHIFTER (INTEGER_SHIFTER * LEVEL_STEP)

/* The clamp matters only for peaks so large, or infinite, that they absorb the rest. */
INLINE vec above_level(vec peak) {
    vec level = peak + LEVEL_SHIFTER - LEVEL_SHIFTER;
    return lesser_of(greater_of(peak - level, splat(-LEVEL_STEP)), splat(LEVEL_STEP));
}

INLINE vec levels_apart(state a, state b) {
    return (a.part[0] + LEVEL_SHIFTER) - (b.part[0] + LEVEL_SHIFTER);
}

INLINE mask on_one_level(state a, state b) { return equal(levels_apart(a, b), splat(0)); }

INLINE state combine_on_one_level(state a, state b) {
    return (state){{greater_of(b.part[0], a.part[0]), a.part[1] + b.part[1]}};
}

INLINE state add_sums(state a, state b) {
    mask later_peaks = above(b.part[0], a.part[0]);
    vec apart = magnitude(levels_apart(a, b));
    vec factor = (vec)((equal(apart, splat(0)) & bits_of(1.0)) |
                       (equal(apart, splat(LEVEL_STEP)) & bits_of(ONE_LEVEL_DOWN)));
    vec upper = choose(later_peaks, b.part[1], a.part[1]);
    vec lower = choose(later_peaks, a.part[1], b.part[1]);
    return (state){{greater_of(b.part[0], a.part[0]), upper + lower * factor}};
}

INLINE void lift_vectors(const word *peaks, word *sums, int count) {
    vec sum[BATCH];
    UNROLLED (v, count) {
        sum[v] = above_level(load(peaks + v * LANES));
    }
    exponentials(sum, count);
    UNROLLED (v, count) {
        store(sums + v * LANES, (vec)((mask)sum[v] | is_nan(load(peaks + v * LANES))));
    }
}

INLINE void emit_vectors(word *peaks, const word *sums, int count, mask wanted) {
    vec logs[BATCH];
    mask numbers = {0};
    UNROLLED (v, count) {
        logs[v] = load(sums + v * LANES);
        numbers |= ~is_nan(logs[v]);
    }
    if (any(numbers))
        logarithms(logs, count);
    UNROLLED (v, count) {
        vec peak = load(peaks + v * LANES), own = above_level(peak), excess = logs[v] - own;
        /* An excess within the error of exp and log is none: a lone element comes back exactly. */
        mask counts = above(excess, (magnitude(own) + 1.0) * 0x1p-50) & wanted;
        mask nan = is_nan(load(sums + v * LANES)) & wanted;
        store(peaks + v * LANES, (vec)((mask)choose(counts, peak + excess, peak) | nan));
    }
}

static void lift(planes states, ptrdiff_t count) {
    ptrdiff_t i = 0;
    for (; i + BATCH * LANES <= count; i += BATCH * LANES)
        lift_vectors(states.data + i, plane(states, 1) + i, BATCH);
    for (; i < count; i += LANES)
        lift_vectors(states.data + i, plane(states, 1) + i, 1);
}

static void emit(planes states, ptrdiff_t count) {
    ptrdiff_t i = 0;
    for (; i + BATCH * LANES <= count; i += BATCH * LANES)
        emit_vectors(states.data + i, plane(states, 1) + i, BATCH, ~(mask){0});
    for (; i < count; i += LANES)
        emit_vectors(states.data + i, plane(states, 1) + i, 1, first_lanes(count - i));
}

DEFINE_TREE(log_sum, 2, INTERLEAVED, .combine = add_sums, .allows_shortcut = on_one_level,
            .shortcut = combine_on_one_level)

extern const scan_op PER_ISA(cummax);

static const scan_kernels *kernels(const scan_job *job) {
    static const tree_kernels sums =
        TREE_KERNELS(log_sum, .lift = lift, .emit = emit, .extra_cost = 6, .lasting_nan_part = 1);
    /* A lone element is its own log-sum-exp, as it is its own maximum. */
    bool is_lone = space_size(&job->set.along) == 1 && !has_array(job, SLOT_INITIAL) &&
                   !job->is_stream && !skips_nans(job);
    return is_lone ? PER_ISA(cummax).kernels(job) : &sums.common;
}

const scan_op PER_ISA(logcumsumexp) = {
    .name = "logcumsumexp",
    .operand = "x",
    .formats = FLOATING,
    .element_type = floated_integers,
    .flattens = true,
    .identity = lowest_of,
    .kernels = kernels,
};
