/* The exponentially weighted sum: at each element the sum decays, and a value is then added. */
#include "ops/rates.h"

/* A decay near 1 would have the same rounding error at every step, so above a half it is kept as
 * -alpha, as a share is in decay.h. */
INLINE vec factor_of(vec decay, vec alpha) {
    return choose(above(decay, splat(0.5)), -alpha, decay);
}

/* Up to this size, a sum can take any value before it decays, and not overflow. */
#define LARGEST_TAME 0x1p969

/* `sum` is the place of that word. An infinity stays, unless the state `forgets` all. */
INLINE state take(state h, element e, int sum, vec factor, mask forgets) {
    vec old = h.word[sum], kept = zero_where((ivec)factor >= 0, old), change = old * factor;
    mask is_tiny = above(splat(DBL_MIN), magnitude(old));
    mask is_wild = is_tiny | ~at_most(magnitude(old), splat(LARGEST_TAME));
    if (__builtin_expect(in_any_line(e, is_wild | has_too_few(h, e.parameter)), 0)) {
        h.word[COUNT] = lesser_of(h.word[COUNT] + zero_if_missing(e, splat(1)), e.parameter[LEAST]);
        /* Below the normal range a sum would be slow, and never reach zero. */
        vec left = zero_where(is_tiny | forgets, choose(is_finite(old), kept + change, old));
        kept = choose(is_wild, left, kept);
        change = zero_where(is_wild, change);
    }
    h.word[sum] = kept + zero_if_missing(e, e.input[0].part[0]) + change;
    return h;
}

/* A state is the count and the sum. With times, the latest of them follows. */
enum { SUM = COUNT + 1 };
/* An exclusive scan by time holds its result before the sum. */
enum { HELD = COUNT + 1, SUM_AFTER_HELD };

INLINE state counted_step(state h, element e) {
    vec factor = if_missing(e, e.parameter[GAP_DECAY], e.parameter[DECAY]);
    return take(h, e, SUM, factor, (ivec)factor == 0);
}

INLINE state take_in_time(state h, element e, int sum) {
    vec now = e.input[1].part[0], left, lost;
    halvings(time_between(h.word[sum + 1], now, e) / e.duration, &left, &lost);
    h.word[sum + 1] = now;
    return take(h, e, sum, factor_of(left, lost), (mask){0});
}

INLINE state timed_step(state h, element e) { return take_in_time(h, e, SUM); }
INLINE state held_step(state h, element e) { return take_in_time(h, e, SUM_AFTER_HELD); }

INLINE value result(state h, UNUSED const vec parameter[]) { return (value){{h.word[SUM]}}; }
INLINE value held_result(state h, UNUSED const vec parameter[]) {
    return (value){{h.word[SUM_AFTER_HELD]}};
}

static const op_traits traits = {
    .data = 1, .outputs = 1, .formats = FLOATING, .options = TAKES_DTYPE | TAKES_EXCLUSIVE};

#define DECAYING .forgets = true, .is_statistic = true, .faults = FAULT_OVERFLOW

DEFINE_STEP(counted, traits, 2, (counted_step, result, has_too_few), DECAYING,
            .takes_floats = true);
DEFINE_STEP(timed, traits, 3, (timed_step, result, has_too_few), DECAYING, .by_time = true,
            .ages = true);
DEFINE_STEP(held, traits, 4, (held_step, held_result, has_too_few), DECAYING, .by_time = true,
            .ages = true, .holds_result = true, .blank[HELD] = NAN);

static const scan_kernels *kernels(const scan_job *job) {
    return !job->by_time ? &counted.common : job->exclusive ? &held.common : &timed.common;
}

/* The other parameters, as they are given. */
enum { IGNORE_NA = AFTER_RATES, MIN_PERIODS };

static const char *settle(scan_options *options) {
    word *p = options->parameters, least = least_values(p[MIN_PERIODS], 1), alpha, decay;
    bool ignores_na = p[IGNORE_NA];
    const char *objection = read_rates(options, ignores_na, &alpha, &decay);
    p[DECAY] = factor_of(splat(decay), splat(alpha))[0];
    p[GAP_DECAY] = ignores_na ? -0.0 : p[DECAY];
    p[LEAST] = least;
    return objection;
}

const scan_op PER_ISA(ewm_sum) = {
    .name = "ewm_sum",
    .traits = &traits,
    .inputs = {{"x", NULL}},
    .parameters = {RATES,
                   {"ignore_na", PARAMETER_FLAG, NULL},
                   {"min_periods", PARAMETER_CAPACITY, NULL}},
    .element_type = floated_integers,
    .identity = nan_of,
    .kernels = kernels,
    .settle = settle,
    .duration = "halflife",
};
