#include "ops/steps.h"
#include "reduce/fold.h"
#include "scan/tree/define.h"

/* Each value inside an octet is the quotient of two local values, and each result the product of
 * one with the carry. In this range, both are normal numbers. */
INLINE mask is_moderate(vec size) {
    return at_most(splat(0x1p-500), size) & at_most(size, splat(0x1p500));
}

INLINE state multiply_integers(state a, state b) {
    return one_part((vec)((uvec)a.part[0] * (uvec)b.part[0]));
}

/* Only AVX-512 multiplies 64-bit lanes, and even there slowly. */
INLINE uint64_t multiply_scalars(uint64_t a, uint64_t b) { return a * b; }

INLINE state multiply_reals(state a, state b) { return one_part(a.part[0] * b.part[0]); }
INLINE mask real_is_tame(state s) { return is_moderate(magnitude(s.part[0])); }

INLINE state multiply_complex(state a, state b) { return complex_times(a.part, b.part); }
INLINE mask complex_is_tame(state s) { return is_moderate(complex_size(s.part)); }

DEFINE_TREE(integer_product, 1, NO_VARIANTS, .combine = multiply_integers, NEUTRAL(integer, 1),
            .combine_integers = multiply_scalars, .prefers_scalars = true)
DEFINE_TREE(real_product, 1, INTERLEAVED | FUSED | ALSO_SEGMENTED, .combine = multiply_reals,
            NEUTRAL(real, 1), .tame = real_is_tame, .is_wild_when_small = true)
DEFINE_TREE(complex_product, 2, INTERLEAVED, .combine = multiply_complex, .tame = complex_is_tame,
            .is_wild_when_small = true, .is_complex = true)

DEFINE_FOLD(integer_product, false, NO_ENDS);
DEFINE_FOLD(real_product, true, INFINITIES_AND_ZEROS);
DEFINE_FOLD(complex_product, true, NO_ENDS);

extern const scan_op PER_ISA(cummin);

static const scan_kernels *kernels(const scan_job *job) {
    static const tree_kernels by_domain[DOMAINS] = {TREE_KERNELS(integer_product, .is_exact = true),
                                                    TREE_KERNELS(integer_product, .is_exact = true),
                                                    TREE_KERNELS(real_product),
                                                    TREE_KERNELS(complex_product)};
    return job->type == FORMAT_BOOL ? PER_ISA(cummin).kernels(job)
                                    : &by_domain[domain_of(job->type)].common;
}

const scan_op PER_ISA(cumprod) = {
    .name = "cumprod",
    .traits = &total_traits,
    .inputs = {{"x", NULL}},
    .element_type = widened_integers,
    .identity = one_of,
    .kernels = kernels,
    .algebra = ALGEBRA_PRODUCT,
    .steps = PER_ISA(product_steps),
    .reduction = "prod",
    .folds = {&integer_product_folds, &integer_product_folds, &real_product_folds,
              &complex_product_folds},
};
