/* The sum, the extremes and the count of a window. Integers stay exact. */
#include "base/whole.h"
#include "ops/weighted.h"
#include "scan/window/define.h"

enum { TOTAL = 1 };

INLINE vec add_reals(vec a, vec b) { return a + b; }
INLINE vec add_integers(vec a, vec b) { return (vec)((uvec)a + (uvec)b); }
INLINE vec signed_max(vec a, vec b) { return choose((ivec)a > (ivec)b, a, b); }
INLINE vec signed_min(vec a, vec b) { return choose((ivec)a < (ivec)b, a, b); }
INLINE vec unsigned_max(vec a, vec b) { return choose((mask)((uvec)a > (uvec)b), a, b); }
INLINE vec unsigned_min(vec a, vec b) { return choose((mask)((uvec)a < (uvec)b), a, b); }

INLINE vec total(summary s, UNUSED const vec parameter[]) { return s.word[TOTAL]; }

/* Defines the kernels that fold a window with `join`, whose identity is given by its bits. */
#define DEFINE_TOTAL(name, join, identity, exact)                                                  \
    INLINE summary name##_step(summary s, const vec x[], mask missing) {                           \
        s.word[TOTAL] = join(choose(missing, splat(word_of(identity)), x[0]), s.word[TOTAL]);      \
        return s;                                                                                  \
    }                                                                                              \
    INLINE summary name##_merge(summary a, summary b) {                                            \
        return (summary){.word[TOTAL] = join(b.word[TOTAL], a.word[TOTAL])};                       \
    }                                                                                              \
    DEFINE_WINDOW(name, 2, 1 + exact, exact, identity, name##_step, name##_merge, total, false)

#define INFINITE_BITS INT64_C(0x7ff0000000000000)

DEFINE_TOTAL(real_sum, add_reals, 0, false);
DEFINE_TOTAL(integer_sum, add_integers, 0, true);
DEFINE_TOTAL(real_highest, greater_of, INFINITE_BITS | INT64_MIN, false);
DEFINE_TOTAL(signed_highest, signed_max, INT64_MIN, true);
DEFINE_TOTAL(unsigned_highest, unsigned_max, 0, true);
DEFINE_TOTAL(real_lowest, lesser_of, INFINITE_BITS, false);
DEFINE_TOTAL(signed_lowest, signed_min, INT64_MAX, true);
DEFINE_TOTAL(unsigned_lowest, unsigned_min, -1, true);

static const scan_kernels *rolling_sum_kernels(const scan_job *job) {
    if (has_weights(job->parameters))
        return &PER_ISA(weighted_sum).common.common;
    return is_integer(job->type) ? &integer_sum.common : &real_sum.common;
}

static const scan_kernels *rolling_max_kernels(const scan_job *job) {
    const window_kernels *by_domain[] = {&signed_highest, &unsigned_highest, &real_highest};
    return &by_domain[domain_of(job->type)]->common;
}

static const scan_kernels *rolling_min_kernels(const scan_job *job) {
    const window_kernels *by_domain[] = {&signed_lowest, &unsigned_lowest, &real_lowest};
    return &by_domain[domain_of(job->type)]->common;
}

static const char *may_be_empty(scan_options *options) { return settle_weights(options, 0); }

WINDOW_RECORD(rolling_sum, 1, ORDERED & ~(1 << FORMAT_BOOL),
              .parameters = {WINDOW_PARAMETERS, WEIGHTS_PARAMETER}, .settle = may_be_empty,
              .nullable_type = widened_integers);
WINDOW_RECORD(rolling_max, 1, ORDERED, .parameters = {WINDOW_PARAMETERS}, .settle = needs_values,
              .nullable_type = same_type);
WINDOW_RECORD(rolling_min, 1, ORDERED, .parameters = {WINDOW_PARAMETERS}, .settle = needs_values,
              .nullable_type = same_type);

/* The engine keeps the count itself. */
INLINE summary count_step(summary s, UNUSED const vec x[], UNUSED mask missing) { return s; }
INLINE summary count_merge(summary older, UNUSED summary newer) { return older; }
INLINE vec count(summary s, UNUSED const vec parameter[]) {
    return (vec)as_integers(s.word[COUNT]);
}

DEFINE_WINDOW(counter, 1, 1, .step = count_step, .merge = count_merge, .result = count);

static const scan_kernels *count_kernels(UNUSED const scan_job *job) { return &counter.common; }

/* It has no min_periods, so its later parameters move up to their usual places. */
static const char *settle_count(scan_options *options) {
    word *p = options->parameters;
    p[CLOSED] = p[CLOSED - 1], p[CENTER] = p[CENTER - 1], p[MIN_PERIODS] = 0;
    return settle_window(options, 0);
}

static format always_real(UNUSED format given, UNUSED setting_types settings) { return FORMAT_F64; }

static const op_traits count_traits = {.data = 1,
                                       .outputs = 1,
                                       .results = {RESULT_INTEGER},
                                       .formats = FLOATING,
                                       .options = TAKES_EXCLUSIVE};

ANY_WINDOW_RECORD(rolling_count, 1, &count_traits,
                  .parameters = {{"window", PARAMETER_SIZE, NULL}, WINDOW_ENDS},
                  .element_type = always_real, .kernels = count_kernels, .algebra = ALGEBRA_COUNT,
                  .settle = settle_count);
