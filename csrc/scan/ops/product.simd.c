#include "reduce/fold.h"
#include "scan/define.h"

/* Each value inside a group is the quotient of two local values, and each result the product of
 * one with the carry. In this range, both are normal numbers. */
INLINE mask is_moderate(vec size) {
    return at_most(splat(0x1p-500), size) & at_most(size, splat(0x1p500));
}

INLINE state multiply_integers(state a, state b) {
    return single((vec)((uvec)a.part[0] * (uvec)b.part[0]));
}

/* Only AVX-512 multiplies 64-bit lanes, and even there slowly. */
INLINE uint64_t multiply_scalars(uint64_t a, uint64_t b) { return a * b; }

INLINE state multiply_reals(state a, state b) { return single(a.part[0] * b.part[0]); }
INLINE mask real_is_tame(state s) { return is_moderate(magnitude(s.part[0])); }

INLINE state multiply_complex(state a, state b) { return complex_times(a.part, b.part); }
INLINE mask complex_is_tame(state s) { return is_moderate(complex_size(s.part)); }

DEFINE_SCAN(integer_product, 1, 1, .combine = multiply_integers, NEUTRAL(integer, 1),
            .combine_integers = multiply_scalars, .prefers_scalars = true);
DEFINE_FLOAT_SCAN(real_product, 1, 1, .combine = multiply_reals, NEUTRAL(real, 1),
                  .tame = real_is_tame, .is_wild_when_small = true);
DEFINE_SCAN(complex_product, 2, 2, .combine = multiply_complex, .tame = complex_is_tame,
            .is_wild_when_small = true);

const scan_family PER_ISA(product) = {&integer_product, &integer_product, &real_product,
                                      &complex_product};

DEFINE_FOLD(integer_product);
DEFINE_FOLD(real_product);
DEFINE_FOLD(complex_product);

const fold_family PER_ISA(product_fold) = {&integer_product_folds, &integer_product_folds,
                                           &real_product_folds, &complex_product_folds};
