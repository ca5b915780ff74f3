/* The skew and the kurtosis of a window. */
#include "ops/pivots.h"

enum { CUBES = SQUARES + 1, FOURTHS };
enum { BIAS = OWN_PARAMETER };

/* A skew has no word for the fourth powers, so the compiler drops them. */
INLINE summary shape_step(summary s, const vec x[], mask missing) {
    vec distance = take_side(&s, X, x[0], missing), square = distance * distance;
    s.word[SQUARES] += square, s.word[CUBES] += square * distance,
        s.word[FOURTHS] += square * square;
    return s;
}

/* The sums of the third and fourth powers, once each distance has grown by `d`. */
INLINE vec moved_cubes(summary s, vec d) {
    return s.word[CUBES] +
           d * (3 * s.word[SQUARES] + d * (3 * s.word[X + SUM] + d * s.word[COUNT]));
}

INLINE vec moved_fourths(summary s, vec d) {
    vec inner = 6 * s.word[SQUARES] + d * (4 * s.word[X + SUM] + d * s.word[COUNT]);
    return s.word[FOURTHS] + d * (4 * s.word[CUBES] + d * inner);
}

INLINE summary shape_merge(summary older, summary s) {
    move x = merge_side(older, &s, X);
    s.word[SQUARES] += moved_products(older.word[SQUARES], x, x);
    s.word[CUBES] += moved_cubes(older, x.by), s.word[FOURTHS] += moved_fourths(older, x.by);
    return s;
}

/* How far the distances must move to be from the mean, and then the sum of their squares. */
typedef struct {
    vec by, squares;
} centring;

INLINE centring centred(summary s) {
    vec by = -s.word[X + SUM] / s.word[COUNT], squares = s.word[SQUARES] + by * s.word[X + SUM];
    return (centring){by,
                      choose(above(squares, splat(0)) & is_finite(squares), squares, splat(NAN))};
}

INLINE vec skew(summary s, const vec parameter[]) {
    centring c = centred(s);
    vec n = s.word[COUNT];
    mask is_biased = above(parameter[BIAS], splat(0));
    vec over = choose(is_biased, n, n * n * (n - 1)),
        under = choose(is_biased, splat(1), (n - 2) * (n - 2));
    return moved_cubes(s, c.by) / c.squares * square_root(over / (under * c.squares));
}

INLINE vec kurtosis(summary s, const vec parameter[]) {
    centring c = centred(s);
    vec n = s.word[COUNT], excess = n * (moved_fourths(s, c.by) / c.squares / c.squares) - 3;
    vec corrected = ((n + 1) * excess + 6) * (n - 1) / ((n - 2) * (n - 3));
    return choose(above(parameter[BIAS], splat(0)), excess, corrected);
}

static const char *settle_skew(scan_options *options) {
    return settle_window(options, options->parameters[BIAS] ? 2 : 3);
}

static const char *settle_kurtosis(scan_options *options) {
    return settle_window(options, options->parameters[BIAS] ? 2 : 4);
}

DEFINE_MOMENT(rolling_skew, 5, 1, shape, skew, .settle = settle_skew, .needs_exact_inputs = true,
              .parameters = {WINDOW_PARAMETERS, {"bias", PARAMETER_FLAG, NULL}});
DEFINE_MOMENT(rolling_kurt, 6, 1, shape, kurtosis, .settle = settle_kurtosis,
              .needs_exact_inputs = true,
              .parameters = {WINDOW_PARAMETERS, {"bias", PARAMETER_FLAG, NULL}});
