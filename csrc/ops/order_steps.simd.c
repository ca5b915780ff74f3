/* Running extremes and their indices, one element after another. Of equal values, the earlier
 * stays. */
#include "ops/steps.h"

#include "scan/step/define.h"

typedef enum { SIGNED_ORDER, UNSIGNED_ORDER, REAL_ORDER, DATETIME_ORDER } order;

INLINE mask is_gap(order o, vec v) {
    return o == REAL_ORDER ? is_nan(v) : o == DATETIME_ORDER ? is_nat(v) : (mask){0};
}

/* A NaN or NAT beats any value, and is never beaten. */
INLINE mask beats(order o, bool is_max, vec x, vec h) {
    if (o == REAL_ORDER)
        return ~((is_max ? at_most(x, h) : at_most(h, x)) | is_nan(h));
    /* Less one, NAT wraps from the lowest word to the highest. */
    uint64_t shift = o == UNSIGNED_ORDER ? UINT64_C(1) << 63 : o == DATETIME_ORDER && is_max;
    ivec later = (ivec)((uvec)x - shift), earlier = (ivec)((uvec)h - shift);
    return is_max ? later > earlier : later < earlier;
}

/* FRESH is 1 until a value has come. Integer extremes need no such word, since their identity is an
 * ordinary value. */
enum { EXTREME, FRESH, INDEX };

INLINE mask is_fresh(state h) { return above(h.word[FRESH], splat(0)); }

INLINE state extreme_step(order o, bool is_max, state h, element e) {
    vec x = e.input[0].part[0], extreme = h.word[EXTREME];
    /* Where gaps are skipped, the extreme is NaN or NAT until a value has come, and any value
     * replaces it. */
    mask takes = beats(o, is_max, x, extreme) | (e.skips_nans & is_gap(o, extreme));
    if (o == DATETIME_ORDER)
        takes |= is_fresh(h);
    if (o == REAL_ORDER && e.may_miss)
        extreme = choose(e.missing & e.skips_nans & is_fresh(h), splat(NAN), extreme);
    return (state){
        {choose(takes & ~e.missing, x, extreme), if_missing(e, h.word[FRESH], splat(0))}};
}

/* Until a value has come, the index is that of the current element. */
INLINE state index_step(order o, bool is_max, state h, element e) {
    mask takes = (beats(o, is_max, e.input[0].part[0], h.word[EXTREME]) & ~e.missing) | is_fresh(h);
    return (state){{choose(takes, e.input[0].part[0], h.word[EXTREME]),
                    if_missing(e, h.word[FRESH], splat(0)), choose(takes, e.index, h.word[INDEX])}};
}

INLINE value index_of(state h, UNUSED const vec parameter[]) { return (value){{h.word[INDEX]}}; }

/* Defines the kernels max_name and min_name. */
#define BOTH_WAYS(DEFINE, name, traits, step, o, words, result, ...)                               \
    INLINE state name##_upward(state h, element e) { return step(o, true, h, e); }                 \
    INLINE state name##_downward(state h, element e) { return step(o, false, h, e); }              \
    DEFINE(max_##name, traits, words, (name##_upward, result), .blank = {0, 1}, __VA_ARGS__);      \
    DEFINE(min_##name, traits, words, (name##_downward, result), .blank = {0, 1}, __VA_ARGS__)

#define EXTREMES(DEFINE, name, o, words, ...)                                                      \
    BOTH_WAYS(DEFINE, name, extreme_traits, extreme_step, o, words, first_word,                    \
              .starts_at_identity = true, .marks_fresh = words > FRESH, __VA_ARGS__)
#define INDICES(name, o, ...)                                                                      \
    BOTH_WAYS(DEFINE_GROUPED_STEP, name, index_traits, index_step, o, 3, index_of,                 \
              .marks_fresh = true, __VA_ARGS__)

EXTREMES(DEFINE_GROUPED_STEP, signed, SIGNED_ORDER, 1);
EXTREMES(DEFINE_GROUPED_STEP, unsigned, UNSIGNED_ORDER, 1);
EXTREMES(DEFINE_GROUPED_STEP, real, REAL_ORDER, 2, .takes_floats = true);
EXTREMES(DEFINE_STEP, datetime, DATETIME_ORDER, 2, .is_datetime = true, .forgets = true);
INDICES(signed_index, SIGNED_ORDER);
INDICES(unsigned_index, UNSIGNED_ORDER);
INDICES(real_index, REAL_ORDER);
INDICES(datetime_index, DATETIME_ORDER, .is_datetime = true);

static const scan_kernels *in_order(const step_kernels *const by_order[], const scan_job *job) {
    order by_domain[] = {[SIGNED] = SIGNED_ORDER, [UNSIGNED] = UNSIGNED_ORDER, [REAL] = REAL_ORDER};
    return &by_order[job->is_datetime ? DATETIME_ORDER : by_domain[domain_of(job->type)]]->common;
}

const scan_kernels *PER_ISA(maximum_steps)(const scan_job *job) {
    return in_order((const step_kernels *[]){&max_signed, &max_unsigned, &max_real, &max_datetime},
                    job);
}

const scan_kernels *PER_ISA(minimum_steps)(const scan_job *job) {
    return in_order((const step_kernels *[]){&min_signed, &min_unsigned, &min_real, &min_datetime},
                    job);
}

const scan_kernels *PER_ISA(argmax_steps)(const scan_job *job) {
    return in_order((const step_kernels *[]){&max_signed_index, &max_unsigned_index,
                                             &max_real_index, &max_datetime_index},
                    job);
}

const scan_kernels *PER_ISA(argmin_steps)(const scan_job *job) {
    return in_order((const step_kernels *[]){&min_signed_index, &min_unsigned_index,
                                             &min_real_index, &min_datetime_index},
                    job);
}
