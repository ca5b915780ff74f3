/* The mean, variance, covariance and correlation of a window.
 *
 * A prefix or a suffix measures its values from the first that it takes, the pivot. That value lies
 * in every window that uses the summary. So a large offset in the data costs no accuracy, and equal
 * values give exactly that value and 0. */
#include "ops/correlation.h"
#include "ops/rolling.h"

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

INLINE vec divisor(summary s, const vec parameter[]) {
    return s.word[COUNT] * (s.word[COUNT] - parameter[WINDOW_DDOF]);
}

INLINE summary mean_step(summary s, const vec x[], mask missing) {
    take_side(&s, X, x[0], missing);
    return s;
}

INLINE summary mean_merge(summary older, summary s) {
    merge_side(older, &s, X);
    return s;
}

INLINE vec mean(summary s, UNUSED const vec parameter[]) {
    return s.word[X + PIVOT] + s.word[X + SUM] / s.word[COUNT];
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

INLINE vec variance(summary s, const vec parameter[]) {
    return greater_of(splat(0), spread(s, SQUARES, X, X)) / divisor(s, parameter);
}

INLINE vec deviation(summary s, const vec parameter[]) {
    return square_root(variance(s, parameter));
}

/* A covariance has no words for the squares, so the compiler drops them. */
INLINE summary pair_step(summary s, const vec input[], mask missing) {
    vec x = take_side(&s, X, input[0], missing), y = take_side(&s, Y, input[1], missing);
    s.word[XY] += x * y, s.word[XX] += x * x, s.word[YY] += y * y;
    return s;
}

INLINE summary pair_merge(summary older, summary s) {
    move x = merge_side(older, &s, X), y = merge_side(older, &s, Y);
    s.word[XY] += moved_products(older.word[XY], x, y);
    s.word[XX] += moved_products(older.word[XX], x, x);
    s.word[YY] += moved_products(older.word[YY], y, y);
    return s;
}

INLINE vec covariance(summary s, const vec parameter[]) {
    mask is_defined = is_finite(s.word[X + SUM]) & is_finite(s.word[Y + SUM]);
    return choose(is_defined, spread(s, XY, X, Y) / divisor(s, parameter), splat(NAN));
}

INLINE vec correlation(summary s, UNUSED const vec parameter[]) {
    return correlation_of(spread(s, XY, X, Y), greater_of(splat(0), spread(s, XX, X, X)),
                          spread(s, YY, Y, Y));
}

#define DEFINE_MOMENT(function, words, inputs, kind, statistic, ...)                               \
    DEFINE_WINDOW(function, words, inputs, .step = kind##_step, .merge = kind##_merge,             \
                  .result = statistic, .has_pivots = true);                                        \
    static const scan_kernels *function##_kernels(UNUSED const scan_job *job) {                    \
        return &function.common;                                                                   \
    }                                                                                              \
    WINDOW_RECORD(function, inputs, FLOATING, __VA_ARGS__)

// clang-format off
#define WITHOUT_DDOF .settle = needs_values, .parameters = {WINDOW_PARAMETERS}
#define WITH_DDOF \
    .settle = needs_more_than_ddof, .parameters = {WINDOW_PARAMETERS, {"ddof", PARAMETER_COUNT}}
// clang-format on

DEFINE_MOMENT(rolling_mean, 3, 1, mean, mean, WITHOUT_DDOF);
DEFINE_MOMENT(rolling_var, 4, 1, variance, variance, WITH_DDOF, .needs_exact_inputs = true);
DEFINE_MOMENT(rolling_std, 4, 1, variance, deviation, WITH_DDOF, .needs_exact_inputs = true);
DEFINE_MOMENT(rolling_cov, 6, 2, pair, covariance, WITH_DDOF, .needs_exact_inputs = true);
DEFINE_MOMENT(rolling_corr, 8, 2, pair, correlation, WITHOUT_DDOF, .needs_exact_inputs = true);
