#include "ops/steps.h"
#include "reduce/fold.h"
#include "scan/tree/define.h"

/* Two such numbers have a finite sum. An overflow inside an octet is not lost on the way out. */
#define LIMIT 0x1p1022

INLINE state add_integers(state a, state b) {
    return one_part((vec)((uvec)a.part[0] + (uvec)b.part[0]));
}

INLINE uint64_t add_scalars(uint64_t a, uint64_t b) { return a + b; }

INLINE state add_reals(state a, state b) { return one_part(a.part[0] + b.part[0]); }
INLINE mask real_is_tame(state s) { return within(s.part[0], LIMIT); }

INLINE state add_complex(state a, state b) {
    return (state){{a.part[0] + b.part[0], a.part[1] + b.part[1]}};
}
INLINE mask complex_is_tame(state s) { return at_most(complex_size(s.part), splat(LIMIT)); }

DEFINE_TREE(integer_sum, 1, INTERLEAVED | ALSO_SEGMENTED, .combine = add_integers,
            NEUTRAL(integer, 0), .combine_integers = add_scalars)
/* Among float32 only an infinity or a NaN is wild, and a sum never recovers from those. */
DEFINE_TREE(real_sum, 1, INTERLEAVED | FUSED | ALSO_SEGMENTED, .combine = add_reals,
            NEUTRAL(real, -0.0), .tame = real_is_tame, .floats_stay_wild = true)
DEFINE_TREE(complex_sum, 2, INTERLEAVED | FUSED, .combine = add_complex, NEUTRAL(real, -0.0),
            .tame = complex_is_tame, .floats_stay_wild = true, .is_complex = true,
            .has_separate_parts = true)

DEFINE_FOLD(integer_sum, false, NO_ENDS);
DEFINE_FOLD(real_sum, true, INFINITIES);
DEFINE_FOLD(complex_sum, true, INFINITIES);

extern const scan_op PER_ISA(cummax);

static const scan_kernels *kernels(const scan_job *job) {
    static const tree_kernels by_domain[DOMAINS] = {
        TREE_KERNELS(integer_sum, .is_exact = true), TREE_KERNELS(integer_sum, .is_exact = true),
        TREE_KERNELS(real_sum), TREE_KERNELS(complex_sum)};
    return job->type == FORMAT_BOOL ? PER_ISA(cummax).kernels(job)
                                    : &by_domain[domain_of(job->type)].common;
}

const scan_op PER_ISA(cumsum) = {
    .name = "cumsum",
    .traits = &total_traits,
    .inputs = {{"x", NULL}},
    .element_type = widened_integers,
    .identity = zero_of,
    .kernels = kernels,
    .algebra = ALGEBRA_SUM,
    .datetimes = {"m", 0, PER_ISA(duration_sum)},
    .steps = PER_ISA(sum_steps),
    .reduction = "sum",
    .folds = {&integer_sum_folds, &integer_sum_folds, &real_sum_folds, &complex_sum_folds},
};
