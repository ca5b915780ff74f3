/* How the weights of earlier values fall at each element, by count or by time. */
#pragma once

#include <float.h>

#include "base/math.h"
#include "scan/step/define.h"

/* The parameters, once they are settled. With times, the first three are not used. */
enum { DECAY, GAP_DECAY, NEW_WEIGHT, ADJUSTS, LEAST, FORM };

/* The first words of a state. The count stops at LEAST, so that a speculative state can become
 * equal to the true one. */
enum { COUNT, WEIGHT };
/* With times, a state ends in these words. AGE is the time from the latest value to the latest
 * element. */
enum { AGE, LATEST_TIME, TIME_WORDS };

/* How the total weight is shared between the earlier values and the new element. An old share near
 * 1 would have the same rounding error at every step, so above a half it is kept as -new. For
 * example, 0.999 is kept as -0.001, and times_old then gives v - 0.001 * v. */
typedef struct {
    vec old, new;
    mask is_void; /* the element has no weight, as can happen at equal times */
} shares;

INLINE vec times_old(vec v, vec old, bool is_above_half) {
    vec product = v * old;
    return is_above_half ? v + product : choose((ivec)old < 0, v + product, product);
}

/* By count: where the old weight will be tiny, or no more than `times` the new one. */
INLINE mask is_light(state h, const vec parameter[], word times) {
    return at_most(h.word[WEIGHT] * parameter[DECAY], times * parameter[NEW_WEIGHT] + DBL_MIN);
}

/* Gives 2^-n and 1 - 2^-n, each within a few ulp. */
INLINE void halvings(vec n, vec *left, vec *lost) {
    n = lesser_of(greater_of(n, splat(0)), splat(1023));
    vec shifted = n + INTEGER_SHIFTER, r = (shifted - INTEGER_SHIFTER - n) * LN2, sum;
    vec scale = (vec)((1023 - (uvec)shifted) << 52);
    polynomial(&sum, &r, 1, inverse_factorials + 1, 13); /* (exp(r) - 1) / r */
    *left = (1 + r * sum) * scale;
    *lost = (1 - scale) - r * sum * scale;
}

INLINE vec time_between(vec before, vec now, element e) {
    if (e.times_are_real)
        return magnitude(now - before);
    uvec sign = (uvec){0} - (uint64_t)e.reverse, ticks = (((uvec)now - (uvec)before) ^ sign) - sign;
    /* Each half is exact in the low bits of a float64, so only their sum rounds. */
    vec high = (vec)(ticks >> 32 | (uvec)splat(0x1p84));
    return high - (0x1p84 + 0x1p52) + (vec)((ticks & UINT32_MAX) | (uvec)splat(0x1p52));
}

/* Takes an element into the weight. `clock` is the state's time words, or NULL. */
INLINE shares weigh(state *h, element e, vec *clock, vec now, mask is_first) {
    const vec *p = e.parameter;
    mask adjusts = equal(p[ADJUSTS], splat(1));
    vec weight = h->word[WEIGHT], decay = p[DECAY], new = p[NEW_WEIGHT];
    if (clock) {
        vec age = clock[AGE] + time_between(clock[LATEST_TIME], now, e);
        halvings(choose(is_first, splat(INFINITY), age / e.duration), &decay, &new);
        new = choose(adjusts, splat(1), new);
        clock[AGE] = if_missing(e, age, splat(0));
        clock[LATEST_TIME] = now;
    }
    vec old = weight * decay, total = old + new;
    h->word[WEIGHT] =
        if_missing(e, clock ? weight : weight * p[GAP_DECAY], choose(adjusts, total, splat(1)));
    vec share = new / total;
    return (shares){e.is_steady ? -share : choose(above(old, new), -new, old) / total, share,
                    clock ? equal(new, splat(0)) : (mask){0}};
}

INLINE mask has_too_few(state h, const vec parameter[]) {
    return above(parameter[LEAST], h.word[COUNT]);
}
