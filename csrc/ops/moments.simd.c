/* The mean, variance and standard deviation of all values so far.
 *
 * Values are measured from the first of them, the pivot: so an offset costs no accuracy, and equal
 * values give exactly that value and 0. Each sum keeps what its additions have rounded away. */
#include <float.h>

#include "scan/step/define.h"

enum { DDOF };

enum { COUNT, PIVOT, SUM, SUM_ERROR, SQUARES, SQUARES_ERROR };

/* Compensated summation. Where the term is larger than the sum, the error word is off by no more
 * than the term's own rounding. */
INLINE void add_to(vec sum[2], vec term) {
    vec total = sum[0] + term;
    sum[1] += term - (total - sum[0]);
    sum[0] = total;
}

/* Once a sum is infinite, its error is infinite too or NaN, and must not spoil it. */
INLINE vec total_of(const vec sum[2]) {
    return sum[0] + lesser_of(greater_of(sum[1], splat(-DBL_MAX)), splat(DBL_MAX));
}

INLINE mask has_taken_nan(state h) { return is_nan(h.word[SUM]) & is_finite(h.word[PIVOT]); }

/* Returns the element's distance from the pivot, or zero if it is missing. */
INLINE vec take_value(state *h, element e) {
    vec x = e.input[0].part[0];
    mask is_empty = equal(h->word[COUNT], splat(0));
    if (!e.is_steady && __builtin_expect(in_any_line(e, is_empty), 0))
        h->word[PIVOT] = choose(is_empty & ~e.missing & is_finite(x), x, h->word[PIVOT]);
    vec distance = zero_if_missing(e, x - h->word[PIVOT]);
    h->word[COUNT] += zero_if_missing(e, splat(1));
    mask had_nan = has_taken_nan(*h);
    add_to(h->word + SUM, distance);
    /* A sum that is NaN needs no pivot. An infinite one then says that only infinities made it so.
     */
    if (e.is_nullable && in_any_line(e, is_nan(h->word[SUM]))) {
        vec mark = zero_where(had_nan | is_nan(zero_if_missing(e, x)), splat(INFINITY));
        h->word[PIVOT] = choose(is_nan(h->word[SUM]), mark, h->word[PIVOT]);
    }
    return distance;
}

INLINE state mean_step(state h, element e) {
    take_value(&h, e);
    return h;
}

INLINE value mean(state h, UNUSED const vec parameter[]) {
    return (value){{h.word[PIVOT] + total_of(h.word + SUM) / h.word[COUNT]}};
}

INLINE mask has_no_values(state h, UNUSED const vec parameter[]) {
    return equal(h.word[COUNT], splat(0));
}

/* Welford's step, with the mean as a sum over a count: no division waits for the one before. */
INLINE state variance_step(state before, element e) {
    state h = before;
    vec n = before.word[COUNT], distance = take_value(&h, e);
    vec n_deviations = zero_if_missing(e, n * distance - before.word[SUM] - before.word[SUM_ERROR]);
    add_to(h.word + SQUARES, n_deviations / greater_of(n * (n + 1), splat(1)) * n_deviations);
    return h;
}

INLINE mask has_too_few(state h, const vec parameter[]) {
    return at_most(h.word[COUNT], parameter[DDOF]);
}

INLINE value variance(state h, const vec parameter[]) {
    vec ratio = total_of(h.word + SQUARES) / (h.word[COUNT] - parameter[DDOF]);
    return (value){{choose(is_finite(h.word[SUM]), ratio, splat(NAN))}};
}

INLINE value deviation(state h, const vec parameter[]) {
    return (value){{square_root(variance(h, parameter).part[0])}};
}

/* Once a variance has enough values, every step is steady. */
INLINE mask never(UNUSED state h, UNUSED element e) { return (mask){0}; }
static bool shows_no_gaps(const scan_job *job) { return job->nan != NAN_KEEP; }

static const op_traits traits = {.data = 1,
                                 .outputs = 1,
                                 .formats = FLOATING,
                                 .options = TAKES_DTYPE | TAKES_EXCLUSIVE | TAKES_NAN};

/* An undefined statistic is an ordinary result, and no fault. */
#define DEFINE_MOMENT(function, words, functions, is_nan_if_lacking, ...)                          \
    DEFINE_STEP(function, traits, words, functions, .takes_floats = true,                          \
                .has_costly_result = true, .is_statistic = true, .faults = FAULT_OVERFLOW,         \
                .gets_steady = shows_no_gaps, .shows_lacks = is_nan_if_lacking);                   \
    static const scan_kernels *function##_kernels(UNUSED const scan_job *job) {                    \
        return &function.common;                                                                   \
    }                                                                                              \
    const scan_op PER_ISA(function) = {.name = #function,                                          \
                                       .traits = &traits,                                          \
                                       .inputs = {{"x", NULL}},                                    \
                                       .element_type = floated_integers,                           \
                                       .identity = nan_of,                                         \
                                       .kernels = function##_kernels,                              \
                                       __VA_ARGS__}

DEFINE_MOMENT(cummean, 4, (mean_step, mean, has_no_values, .has_taken_nan = has_taken_nan), true);
DEFINE_MOMENT(cumvar, 6,
              (variance_step, variance, has_too_few, .steady = {has_too_few, never, variance},
               .has_taken_nan = has_taken_nan),
              false, .parameters = {{"ddof", PARAMETER_COUNT, NULL}}, .needs_exact_inputs = true);
DEFINE_MOMENT(cumstd, 6,
              (variance_step, deviation, has_too_few, .steady = {has_too_few, never, deviation},
               .has_taken_nan = has_taken_nan),
              false, .parameters = {{"ddof", PARAMETER_COUNT, NULL}}, .needs_exact_inputs = true);
