/* Sums and products, one element after another. */
#include "ops/steps.h"

#include "scan/step/define.h"

INLINE state add_integers(state h, element e) {
    return (state){{(vec)((uvec)h.word[0] + (uvec)zero_if_missing(e, e.input[0].part[0]))}};
}

INLINE state multiply_integers(state h, element e) {
    return (state){{if_missing(e, h.word[0], (vec)((uvec)h.word[0] * (uvec)e.input[0].part[0]))}};
}

INLINE state multiply_reals(state h, element e) {
    return (state){{h.word[0] * if_missing(e, splat(1), e.input[0].part[0])}};
}

/* A sum starts from -0.0, since -0.0 + x has the bits of x. But the sum of no elements must show as
 * +0.0, so FRESH holds a sign bit to flip until an element comes. Only an exclusive scan can show
 * that sum, so other scans save the word and its cache miss. */
enum { REAL_SUM, REAL_FRESH };

INLINE state add_reals(state h, element e) {
    return (state){{h.word[REAL_SUM] + zero_if_missing(e, e.input[0].part[0])}};
}

INLINE vec unsigned_if_fresh(vec sum, vec fresh) { return (vec)((ivec)sum ^ (ivec)fresh); }

INLINE value real_sum(state h, UNUSED const vec parameter[]) {
    return (value){{unsigned_if_fresh(h.word[REAL_SUM], h.word[REAL_FRESH])}};
}

enum { RE, IM, FRESH };

INLINE state add_complex(state h, element e) {
    const vec *x = e.input[0].part;
    return (state){
        {h.word[RE] + zero_if_missing(e, x[RE]), h.word[IM] + zero_if_missing(e, x[IM])}};
}

INLINE value complex_sum(state h, UNUSED const vec parameter[]) {
    return (value){{unsigned_if_fresh(h.word[RE], h.word[FRESH]),
                    unsigned_if_fresh(h.word[IM], h.word[FRESH])}};
}

/* No complex number leaves every other as it is, so the first is taken and not multiplied. */
INLINE state multiply_complex(state h, element e) {
    const vec *x = e.input[0].part;
    mask begun = equal(h.word[FRESH], splat(0));
    vec re = choose(begun, h.word[RE] * x[RE] - h.word[IM] * x[IM], x[RE]);
    vec im = choose(begun, h.word[RE] * x[IM] + h.word[IM] * x[RE], x[IM]);
    return (state){{if_missing(e, h.word[RE], re), if_missing(e, h.word[IM], im),
                    if_missing(e, h.word[FRESH], splat(0))}};
}

INLINE value complex_product(state h, UNUSED const vec parameter[]) {
    return (value){{h.word[RE], h.word[IM]}};
}

/* The sum of durations, where NAT behaves as a NaN does. The last two words are masks that stay
 * set, so that a step waits for only one addition of the step before. */
enum { SUM, HAS_NAT, HAS_OVERFLOWED };

INLINE state add_duration(state h, element e) {
    vec x = zero_if_missing(e, e.input[0].part[0]), sum = (vec)((uvec)h.word[SUM] + (uvec)x);
    mask has_nat = (mask)h.word[HAS_NAT] | is_nat(x) | is_nat(h.word[SUM]);
    mask wraps = (((ivec)sum ^ (ivec)x) & ((ivec)sum ^ (ivec)h.word[SUM])) >> 63;
    mask overflows = (wraps | is_nat(sum)) & ~has_nat;
    return (state){{sum, (vec)has_nat, (vec)((mask)h.word[HAS_OVERFLOWED] | overflows)}};
}

INLINE mask has_overflowed(state h) { return (mask)h.word[HAS_OVERFLOWED]; }

INLINE value duration(state h, UNUSED const vec parameter[]) {
    mask is_void = (mask)h.word[HAS_NAT] | has_overflowed(h);
    return (value){{choose(is_void, splat(word_of(NAT)), h.word[SUM])}};
}

#define MAY_FAULT .faults = FAULT_OVERFLOW | FAULT_INVALID
DEFINE_GROUPED_STEP(integer_sums, total_traits, 1, (add_integers, first_word));
DEFINE_GROUPED_STEP(real_sums, total_traits, 1, (add_reals, first_word), MAY_FAULT, .blank = {-0.0},
                    .takes_floats = true);
DEFINE_GROUPED_STEP(exclusive_real_sums, total_traits, 2, (add_reals, real_sum), MAY_FAULT,
                    .blank = {-0.0, -0.0}, .takes_floats = true);
DEFINE_GROUPED_STEP(complex_sums, total_traits, 3, (add_complex, complex_sum), MAY_FAULT,
                    .blank = {-0.0, -0.0, -0.0}, .is_complex = true);
DEFINE_GROUPED_STEP(integer_products, total_traits, 1, (multiply_integers, first_word),
                    .starts_at_identity = true);
DEFINE_GROUPED_STEP(real_products, total_traits, 1, (multiply_reals, first_word), MAY_FAULT,
                    .blank = {1}, .takes_floats = true);
DEFINE_GROUPED_STEP(complex_products, total_traits, 3, (multiply_complex, complex_product),
                    MAY_FAULT, .blank = {1, 0, 1}, .is_complex = true);
DEFINE_STEP(duration_sums, total_traits, 3,
            (add_duration, duration, .is_out_of_range = has_overflowed), .is_datetime = true);

kernel_choice PER_ISA(compensated_sum_steps);

const scan_kernels *PER_ISA(sum_steps)(const scan_job *job) {
    /* A narrower type has digits to spare in its accumulator. */
    if (job->is_compensated && (job->type == FORMAT_F64 || job->type == FORMAT_C128))
        return PER_ISA(compensated_sum_steps)(job);
    const step_kernels *by_domain[] = {&integer_sums, &integer_sums,
                                       job->exclusive ? &exclusive_real_sums : &real_sums,
                                       &complex_sums};
    return job->type == FORMAT_BOOL ? PER_ISA(maximum_steps)(job)
                                    : &by_domain[domain_of(job->type)]->common;
}

const scan_kernels *PER_ISA(product_steps)(const scan_job *job) {
    const step_kernels *by_domain[] = {&integer_products, &integer_products, &real_products,
                                       &complex_products};
    return &by_domain[domain_of(job->type)]->common;
}

const scan_kernels *PER_ISA(duration_sum)(UNUSED const scan_job *job) {
    return &duration_sums.common;
}
