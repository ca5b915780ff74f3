/* The mean, variance, covariance, correlation and slope of a window. */
#include "ops/correlation.h"
#include "ops/pivots.h"
#include "ops/weighted.h"

INLINE vec divisor(summary s, const vec parameter[]) {
    return s.word[COUNT] * (s.word[COUNT] - parameter[DDOF]);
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

INLINE vec slope(summary s, UNUSED const vec parameter[]) {
    vec run = spread(s, XX, X, X);
    mask is_defined = above(run, splat(0)) & is_finite(run) & is_finite(s.word[Y + SUM]);
    return choose(is_defined, spread(s, XY, X, Y) / run, splat(NAN));
}

// clang-format off
#define WITHOUT_DDOF .settle = needs_values, .parameters = {WINDOW_PARAMETERS}
#define WITH_DDOF \
    .settle = needs_more_than_ddof, \
    .parameters = {WINDOW_PARAMETERS, {"ddof", PARAMETER_COUNT, NULL}}
// clang-format on

DEFINE_WINDOW(plain_mean, 3, 1, .step = mean_step, .merge = mean_merge, .result = mean,
              .has_pivots = true);

static const scan_kernels *rolling_mean_kernels(const scan_job *job) {
    return has_weights(job->parameters) ? &PER_ISA(weighted_mean).common.common
                                        : &plain_mean.common;
}

static const char *settle_mean(scan_options *options) { return settle_weights(options, 1); }

WINDOW_RECORD(rolling_mean, 1, FLOATING, .parameters = {WINDOW_PARAMETERS, WEIGHTS_PARAMETER},
              .settle = settle_mean);
DEFINE_MOMENT(rolling_var, 4, 1, variance, variance, WITH_DDOF, .needs_exact_inputs = true);
DEFINE_MOMENT(rolling_std, 4, 1, variance, deviation, WITH_DDOF, .needs_exact_inputs = true);
DEFINE_MOMENT(rolling_cov, 6, 2, pair, covariance, WITH_DDOF, .needs_exact_inputs = true);
DEFINE_MOMENT(rolling_corr, 8, 2, pair, correlation, WITHOUT_DDOF, .needs_exact_inputs = true);
DEFINE_MOMENT(rolling_slope, 7, 2, pair, slope, WITHOUT_DDOF, .needs_exact_inputs = true);
