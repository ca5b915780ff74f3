/* log(sum(exp(x))), with one exp and one log for each element and none in between.
 *
 * A state is the peak so far, and the sum of exp(x - level), where the level is the peak rounded
 * to a multiple of 256. Two sums are then on the same level, or one level and a constant factor
 * apart, or so far apart that the lower one cannot matter. A NaN travels in the sum. */
#pragma once

#include "base/math.h"

#define LEVEL_STEP 256.0
#define ONE_LEVEL_DOWN 6.616261056709485e-112 /* exp(-LEVEL_STEP) */

/* Adding this rounds to a multiple of LEVEL_STEP. */
#define LEVEL_SHIFTER (INTEGER_SHIFTER * LEVEL_STEP)

/* The clamp matters only for peaks so large, or infinite, that they absorb the rest. */
INLINE vec above_level(vec peak) {
    vec level = peak + LEVEL_SHIFTER - LEVEL_SHIFTER;
    return lesser_of(greater_of(peak - level, splat(-LEVEL_STEP)), splat(LEVEL_STEP));
}

INLINE vec levels_apart(vec peak, vec other) {
    return (peak + LEVEL_SHIFTER) - (other + LEVEL_SHIFTER);
}

/* The sum of two states together, each given as its peak and its sum. */
INLINE vec joined_sum(const vec a[], const vec b[]) {
    mask later_peaks = above(b[0], a[0]);
    vec apart = magnitude(levels_apart(a[0], b[0]));
    vec factor = (vec)((equal(apart, splat(0)) & bits_of(1.0)) |
                       (equal(apart, splat(LEVEL_STEP)) & bits_of(ONE_LEVEL_DOWN)));
    return choose(later_peaks, b[1], a[1]) + choose(later_peaks, a[1], b[1]) * factor;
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
