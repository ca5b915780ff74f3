/* log(sum(exp(x))), with one exp and one log for each element and none in between.
 *
 * A state is the peak so far, and the sum of exp(x - level), where the level is the peak rounded
 * to a multiple of 256. Two sums are then on the same level, or one level and a constant factor
 * apart, or so far apart that the lower one cannot matter. A NaN travels in the sum. */
#include "scan/define.h"
#include "simd/math.h"

#define LEVEL_STEP 256.0
#define ONE_LEVEL_DOWN 6.616261056709485e-112 /* exp(-LEVEL_STEP) */

INLINE vec level_of(vec peak) {
    return peak + INTEGER_SHIFTER * LEVEL_STEP - INTEGER_SHIFTER * LEVEL_STEP;
}

/* The clamp matters only for peaks so large, or infinite, that they absorb the rest. */
INLINE vec above_level(vec peak) {
    return lesser_of(greater_of(peak - level_of(peak), splat(-LEVEL_STEP)), splat(LEVEL_STEP));
}

static void lift(planes states, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i += LANES) {
        vec x = load(states.data + i);
        store(plane(states, 1) + i, (vec)((mask)exponential(above_level(x)) | is_nan(x)));
    }
}

INLINE state combine(state a, state b) {
    mask later_peaks = above(b.part[0], a.part[0]);
    vec apart = magnitude(level_of(a.part[0]) - level_of(b.part[0]));
    vec factor = (vec)((equal(apart, splat(0)) & bits_of(1.0)) |
                       (equal(apart, splat(LEVEL_STEP)) & bits_of(ONE_LEVEL_DOWN)));
    vec upper = choose(later_peaks, b.part[1], a.part[1]);
    vec lower = choose(later_peaks, a.part[1], b.part[1]);
    return (state){{greater_of(b.part[0], a.part[0]), upper + lower * factor}};
}

static void emit(planes states, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i += LANES) {
        vec peak = load(states.data + i), sum = load(plane(states, 1) + i);
        vec own = above_level(peak), excess = logarithm(sum) - own;
        /* An excess within the error of exp and log is none: a lone element comes back exactly. */
        mask counts = above(excess, (magnitude(own) + 1.0) * 0x1p-51);
        vec result = (vec)((mask)choose(counts, peak + excess, peak) | is_nan(sum));
        store(states.data + i, choose(first_lanes(count - i), result, peak));
    }
}

DEFINE_LIFTED_SCAN(real_logsumexp, lift, emit, 2, 2, .combine = combine);

const scan_family PER_ISA(logsumexp) = {[REAL] = &real_logsumexp};
