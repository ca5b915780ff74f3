/* What the moments of windows share.
 *
 * A prefix or a suffix measures its values from the first that it takes, the pivot. That value lies
 * in every window that uses the summary. So a large offset in the data costs no accuracy, and equal
 * values give exactly that value and 0. */
#pragma once

#include "ops/rolling.h"
#include "scan/window/define.h"

/* Each input has a side: two words. */
enum { PIVOT, SUM };
enum { X = 1, SQUARES = 3 };
enum { Y = 3, XY = 5, XX, YY };

/* Returns the value's distance from the pivot, or zero if it is missing. */
INLINE vec take_side(summary *s, int side, vec x, mask missing) {
    vec *own = s->word + side;
    if (!s->has_begun)
        own[PIVOT] = choose(equal(s->word[COUNT], splat(0)) & is_finite(x), x, own[PIVOT]);
    vec distance = zero_where(missing, x - own[PIVOT]);
    own[SUM] += distance;
    return distance;
}

/* The change to the older summary as it is measured from the newer one's pivot. */
typedef struct {
    vec by, sum_before, sum_after;
} move;

INLINE move merge_side(summary older, summary *newer, int side) {
    const vec *old = older.word + side;
    vec *own = newer->word + side;
    if (!newer->has_begun)
        own[PIVOT] = choose(equal(newer->word[COUNT], splat(0)), old[PIVOT], own[PIVOT]);
    vec by = old[PIVOT] - own[PIVOT], sum = old[SUM] + older.word[COUNT] * by;
    own[SUM] += sum;
    return (move){by, old[SUM], sum};
}

INLINE vec moved_products(vec products, move a, move b) {
    return products + (a.by * b.sum_before + b.by * a.sum_after);
}

/* The sum of the deviations' products, times the count. */
INLINE vec spread(summary s, int products, int side, int other) {
    return s.word[COUNT] * s.word[products] - s.word[side + SUM] * s.word[other + SUM];
}

INLINE summary variance_step(summary s, const vec x[], mask missing) {
    vec distance = take_side(&s, X, x[0], missing);
    s.word[SQUARES] += distance * distance;
    return s;
}

INLINE summary variance_merge(summary older, summary s) {
    move x = merge_side(older, &s, X);
    s.word[SQUARES] += moved_products(older.word[SQUARES], x, x);
    return s;
}

#define DEFINE_MOMENT(function, words, inputs, kind, statistic, ...)                               \
    DEFINE_WINDOW(function, words, inputs, .step = kind##_step, .merge = kind##_merge,             \
                  .result = statistic, .has_pivots = true);                                        \
    static const scan_kernels *function##_kernels(UNUSED const scan_job *job) {                    \
        return &function.common;                                                                   \
    }                                                                                              \
    WINDOW_RECORD(function, inputs, FLOATING, __VA_ARGS__)
