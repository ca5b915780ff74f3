/* The exponentially weighted mean, variance, covariance and correlation.
 *
 * A mean is kept as its distance from the latest value, the anchor. So a large offset in the data
 * costs no accuracy, and equal values give exactly that value and 0. No step subtracts one weight
 * from another. */
#define STATE_WORDS 15
#include "ops/correlation.h"
#include "ops/rates.h"

/* Each input has a side: two words. */
enum { ANCHOR, OFFSET };
enum { X = 2, INFINITIES = 4 };
/* SQUARES is the sum of the squared shares, and PAIRS is 1 - SQUARES. PAIRS and the sums of
 * products are kept before their multiplication by the old SHARE, so their ratios survive a gap of
 * any length. */
enum { SHARE = 4, SQUARES, PAIRS, XX, Y, YY = Y + 2, XY };

/* Where SQUARES is the more accurate of the two. */
INLINE mask is_spread_out(const state *h) { return above(splat(0.25), h->word[SQUARES]); }

INLINE vec least_offset(const state *h, int sides) {
    vec least = magnitude(h->word[X + OFFSET]);
    return sides == 2 ? lesser_of(least, magnitude(h->word[Y + OFFSET])) : least;
}

/* Most steps need only the recurrence. A step needs care while the state has too few values, or
 * once a word has decayed below the normal range, where it would be slow and never reach zero. */
INLINE mask needs_care(const state *h, element e, int sides) {
    vec least = lesser_of(h->word[WEIGHT], magnitude(h->word[X + OFFSET]));
    if (sides == 2)
        least = lesser_of(least, magnitude(h->word[Y + OFFSET]));
    return ~at_most(splat(DBL_MIN), least) | has_too_few(*h, e.parameter);
}

/* A steady step needs no care, and its old share is above a half. That saves a division and most of
 * the selections. Nearly all steps are steady, unless the weights fall fast. */
INLINE mask mean_ends(state h, element e) {
    return is_light(h, e.parameter, 1) | above(splat(DBL_MIN), magnitude(h.word[X + OFFSET])) |
           equal(magnitude(e.input[0].part[0]), splat(INFINITY));
}

static bool mean_gets_steady(const scan_job *job) { return job->parameters[DECAY] > 0.6; }

/* Steady sums of products also have their weights spread out. They stay so while each new share is
 * under a third. */
INLINE mask products_are_early(state h, const vec parameter[]) {
    return has_too_few(h, parameter) | at_most(splat(0.25), h.word[SQUARES]) |
           at_most(splat(0), h.word[SHARE]);
}

INLINE mask products_end(state h, element e, int sides) {
    return is_light(h, e.parameter, 2) | ~at_most(splat(DBL_MIN), least_offset(&h, sides));
}

INLINE mask variance_ends(state h, element e) { return products_end(h, e, 1); }
INLINE mask pair_ends(state h, element e) { return products_end(h, e, 2); }

static bool products_get_steady(const scan_job *job) { return job->parameters[DECAY] > 0.75; }

INLINE vec flushed(mask where, vec v) {
    return zero_where(where & above(splat(DBL_MIN), magnitude(v)), v);
}

/* Counts the element. Returns where it is the only value that has any weight. */
INLINE mask take_care(state *h, element e, mask where, bool by_time) {
    mask is_alone = equal(h->word[COUNT], splat(0));
    if (!by_time)
        is_alone |= equal(e.parameter[DECAY], splat(0));
    h->word[COUNT] = lesser_of(h->word[COUNT] + zero_if_missing(e, splat(1)), e.parameter[LEAST]);
    h->word[WEIGHT] = flushed(where, h->word[WEIGHT]);
    return is_alone & ~e.missing;
}

INLINE void care_for_side(vec side[], vec x, mask where, mask is_alone) {
    side[ANCHOR] = choose(is_alone, x, side[ANCHOR]);
    side[OFFSET] = zero_where(is_alone, flushed(where, side[OFFSET]));
}

/* Returns the distance from the value to the mean before it. That of a lone infinity is NaN. */
INLINE vec take_side(vec side[], vec x, element e, shares s) {
    vec distance = side[ANCHOR] - x + side[OFFSET];
    e.missing |= s.is_void;
    side[ANCHOR] = if_missing(e, side[ANCHOR], x);
    side[OFFSET] = if_missing(e, side[OFFSET], times_old(distance, s.old, e.is_steady));
    return distance;
}

/* `clock` is the first of the time words, or 0 if there are none. */
INLINE state take_mean(state h, element e, int clock) {
    vec x = e.input[0].part[0], *infinities = &h.word[INFINITIES];
    mask is_infinite = equal(magnitude(x), splat(INFINITY)), care = needs_care(&h, e, 1),
         is_alone = {0};
    if (!e.is_steady && __builtin_expect(in_any_line(e, care | is_infinite), 0)) {
        is_alone = take_care(&h, e, care, clock);
        /* Infinities add up on their own, since no weight is small enough to hide one. */
        *infinities = zero_where(is_alone, *infinities) + zero_where(~is_infinite | e.missing, x);
        x = zero_where(is_infinite, x);
        care_for_side(h.word + X, x, care, is_alone);
    }
    take_side(h.word + X, x, e,
              weigh(&h, e, clock ? h.word + clock : NULL, e.input[1].part[0], is_alone));
    return h;
}

INLINE state take_products(state h, element e, int clock, int sides) {
    const int sums[] = {XX, YY, XY}, count = 2 * sides - 1;
    mask care = needs_care(&h, e, sides), is_alone = {0};
    vec counts_pairs = splat(2);
    if (!e.is_steady && __builtin_expect(in_any_line(e, care), 0)) {
        is_alone = take_care(&h, e, care, clock);
        UNROLLED (k, sides)
            care_for_side(h.word + (k ? Y : X), e.input[k].part[0], care, is_alone);
        UNROLLED (k, count)
            h.word[sums[k]] = zero_where(is_alone, flushed(care, h.word[sums[k]]));
        counts_pairs = zero_where(is_alone, counts_pairs);
    }
    shares s = weigh(&h, e, clock ? h.word + clock : NULL, e.input[sides].part[0], is_alone);
    vec x = take_side(h.word + X, e.input[0].part[0], e, s);
    vec y = sides == 2 ? take_side(h.word + Y, e.input[1].part[0], e, s) : x;
    /* An element with no weight leaves the SHARE unapplied, since the product might underflow. */
    vec owed = clock ? choose(s.is_void, splat(-0.0), h.word[SHARE]) : h.word[SHARE];
    vec products[] = {s.new * x * x, s.new * y * y, s.new * x * y};
    UNROLLED (k, count)
        h.word[sums[k]] = if_missing(e, h.word[sums[k]],
                                     times_old(h.word[sums[k]], owed, e.is_steady) + products[k]);
    e.missing |= s.is_void;
    vec pairs = 1 - h.word[SQUARES];
    if (!e.is_steady)
        pairs = choose(is_spread_out(&h), pairs, times_old(h.word[PAIRS], owed, false));
    vec squares = times_old(h.word[SQUARES], s.old, e.is_steady);
    squares = times_old(squares, s.old, e.is_steady) + s.new * s.new;
    pairs = times_old(pairs, s.old, e.is_steady) + counts_pairs * s.new;
    h.word[PAIRS] = if_missing(e, h.word[PAIRS], pairs);
    h.word[SQUARES] = if_missing(e, h.word[SQUARES], squares);
    h.word[SHARE] = if_missing(e, h.word[SHARE], s.old);
    return h;
}

INLINE state take_variance(state h, element e, int clock) { return take_products(h, e, clock, 1); }
INLINE state take_pair(state h, element e, int clock) { return take_products(h, e, clock, 2); }

/* The forms of a result, as bits. Functions that differ only in these share their kernels. */
enum { BIASED = 1, ROOT = 2, CORRELATION = 4 };

INLINE bool has_form(const vec parameter[], int form) { return bits_of(parameter[FORM][0]) & form; }

INLINE value of_mean(state h, UNUSED const vec parameter[], UNUSED bool is_steady) {
    return (value){{h.word[X + ANCHOR] + h.word[X + OFFSET] + h.word[INFINITIES]}};
}

INLINE vec spread(state h, const vec parameter[], int sum, bool is_steady) {
    vec y = times_old(h.word[sum], h.word[SHARE], is_steady), pairs = 1 - h.word[SQUARES];
    if (!has_form(parameter, BIASED))
        y = is_steady ? y / pairs
                      : choose(is_spread_out(&h), y, h.word[sum]) /
                            choose(is_spread_out(&h), pairs, h.word[PAIRS]);
    return choose(is_finite(h.word[sum]), y, splat(NAN));
}

INLINE value of_variance(state h, const vec parameter[], bool is_steady) {
    vec y = spread(h, parameter, XX, is_steady);
    return (value){{has_form(parameter, ROOT) ? square_root(y) : y}};
}

INLINE value of_pair(state h, const vec parameter[], bool is_steady) {
    return (value){{has_form(parameter, CORRELATION)
                        ? correlation_of(h.word[XY], h.word[XX], h.word[YY])
                        : spread(h, parameter, XY, is_steady)}};
}

#define WEIGHTED .forgets = true, .is_statistic = true, .faults = FAULT_OVERFLOW

/* Defines the traits of `kind`, its steps, and the choice between them. They go by count, by time,
 * and by time with a held result, for exclusive scans. */
#define DEFINE_WEIGHTED(kind, words, operands, early, ...)                                         \
    static const op_traits kind##_traits = {.data = operands,                                      \
                                            .outputs = 1,                                          \
                                            .formats = FLOATING,                                   \
                                            .options = TAKES_DTYPE | TAKES_EXCLUSIVE};             \
    INLINE value kind##_result(state h, const vec p[]) { return of_##kind(h, p, false); }          \
    INLINE value kind##_steady_result(state h, const vec p[]) { return of_##kind(h, p, true); }    \
    INLINE state kind##_step(state h, element e) { return take_##kind(h, e, 0); }                  \
    INLINE state kind##_timed_step(state h, element e) { return take_##kind(h, e, words); }        \
    DEFINE_STEP(weighted_##kind, kind##_traits, words,                                             \
                (kind##_step, kind##_result, has_too_few,                                          \
                 .steady = {early, kind##_ends, kind##_steady_result}),                            \
                WEIGHTED, .takes_floats = operands == 1, __VA_ARGS__);                             \
    DEFINE_STEP(timed_##kind, kind##_traits, words + TIME_WORDS,                                   \
                (kind##_timed_step, kind##_result, has_too_few), WEIGHTED, .by_time = true);       \
    INLINE state kind##_held_step(state h, element e) { return take_##kind(h, e, words + 1); }     \
    DEFINE_STEP(held_##kind, kind##_traits, words + 1 + TIME_WORDS,                                \
                (kind##_held_step, kind##_result, has_too_few), WEIGHTED, .by_time = true,         \
                .holds_result = true, .blank[words] = NAN);                                        \
    static const scan_kernels *kind##_kernels(const scan_job *job) {                               \
        if (!job->by_time)                                                                         \
            return &weighted_##kind.common;                                                        \
        return job->exclusive ? &held_##kind.common : &timed_##kind.common;                        \
    }

DEFINE_WEIGHTED(mean, 5, 1, has_too_few, .gets_steady = mean_gets_steady)
DEFINE_WEIGHTED(variance, 8, 1, products_are_early, .gets_steady = products_get_steady,
                .has_costly_result = true)
DEFINE_WEIGHTED(pair, 12, 2, products_are_early, .gets_steady = products_get_steady,
                .has_costly_result = true)

/* The parameters, as they are given. */
enum { ADJUST = AFTER_RATES, IGNORE_NA, MIN_PERIODS, BIAS, GIVEN };

static const char *settle(scan_options *options, int form, bool needs_two) {
    word given[GIVEN], *p = options->parameters, alpha, decay;
    memcpy(given, p, sizeof given);
    const char *objection = read_rates(options, given[IGNORE_NA], &alpha, &decay);
    p[DECAY] = decay;
    p[GAP_DECAY] = given[IGNORE_NA] ? 1 : decay;
    p[NEW_WEIGHT] = given[ADJUST] ? 1 : alpha;
    p[ADJUSTS] = given[ADJUST];
    p[LEAST] = least_values(given[MIN_PERIODS], 1 + (needs_two && !given[BIAS]));
    p[FORM] = word_of(form | (given[BIAS] ? BIASED : 0));
    return objection;
}

// clang-format off
#define WEIGHING \
    RATES, {"adjust", PARAMETER_FLAG, NULL}, {"ignore_na", PARAMETER_FLAG, NULL}, \
    {"min_periods", PARAMETER_CAPACITY, NULL}
#define BIAS_FLAG {"bias", PARAMETER_FLAG, NULL}
#define OF_X .inputs = {{"x", NULL}}
#define OF_PAIR .inputs = {{"x", NULL}, {"y", NULL}}, .mixes_ranks = true
// clang-format on

#define WEIGHTED_RECORD(function, kind, form, needs_two, ...)                                      \
    static const char *settle_##function(scan_options *options) {                                  \
        return settle(options, form, needs_two);                                                   \
    }                                                                                              \
    const scan_op PER_ISA(function) = {.name = #function,                                          \
                                       .traits = &kind##_traits,                                   \
                                       .element_type = floated_integers,                           \
                                       .identity = nan_of,                                         \
                                       .kernels = kind##_kernels,                                  \
                                       .settle = settle_##function,                                \
                                       .duration = "halflife",                                     \
                                       __VA_ARGS__}

WEIGHTED_RECORD(ewm_mean, mean, 0, false, OF_X, .parameters = {WEIGHING});
WEIGHTED_RECORD(ewm_var, variance, 0, true, OF_X, .parameters = {WEIGHING, BIAS_FLAG},
                .needs_exact_inputs = true);
WEIGHTED_RECORD(ewm_std, variance, ROOT, true, OF_X, .parameters = {WEIGHING, BIAS_FLAG},
                .needs_exact_inputs = true);
WEIGHTED_RECORD(ewm_cov, pair, 0, true, OF_PAIR, .parameters = {WEIGHING, BIAS_FLAG},
                .needs_exact_inputs = true);
WEIGHTED_RECORD(ewm_corr, pair, CORRELATION, false, OF_PAIR, .parameters = {WEIGHING},
                .needs_exact_inputs = true);
