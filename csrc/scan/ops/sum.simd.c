#include "reduce/fold.h"
#include "scan/define.h"

/* Two such numbers have a finite sum. An overflow inside a group is not lost on the way out. */
#define LIMIT 0x1p1022

INLINE state add_integers(state a, state b) {
    return single((vec)((uvec)a.part[0] + (uvec)b.part[0]));
}

INLINE uint64_t add_scalars(uint64_t a, uint64_t b) { return a + b; }

INLINE state add_reals(state a, state b) { return single(a.part[0] + b.part[0]); }
INLINE mask real_is_tame(state s) { return within(s.part[0], LIMIT); }

INLINE state add_complex(state a, state b) {
    return (state){{a.part[0] + b.part[0], a.part[1] + b.part[1]}};
}
INLINE mask complex_is_tame(state s) { return at_most(complex_size(s.part), splat(LIMIT)); }

DEFINE_SCAN(integer_sum, 1, 1, .combine = add_integers, NEUTRAL(integer, 0),
            .combine_integers = add_scalars);
DEFINE_SCAN(real_sum, 1, 1, .combine = add_reals, NEUTRAL(real, -0.0), .tame = real_is_tame);
/* Among narrow elements only an infinity or a NaN is wild, and a sum never recovers from those. */
DEFINE_FLOAT_SCAN(narrow_real_sum, 1, 1, .combine = add_reals, NEUTRAL(real, -0.0),
                  .tame = real_is_tame, .stays_wild = true);
DEFINE_FLOAT_SCAN(narrow_complex_sum, 2, 2, .combine = add_complex, NEUTRAL(real, -0.0),
                  .tame = complex_is_tame, .has_separate_parts = true, .stays_wild = true);
DEFINE_SCAN(complex_sum, 2, 2, .combine = add_complex, NEUTRAL(real, -0.0), .tame = complex_is_tame,
            .has_separate_parts = true);

const scan_family PER_ISA(sum) = {&integer_sum, &integer_sum, &real_sum, &complex_sum};
const scan_family PER_ISA(narrow_sum) = {[REAL] = &narrow_real_sum,
                                         [COMPLEX] = &narrow_complex_sum};

/* A fold checks only its total, so the narrow sums, which can read float32, serve float64 too. */
DEFINE_FOLD(integer_sum);
DEFINE_FOLD(narrow_real_sum);
DEFINE_FOLD(narrow_complex_sum);

const fold_family PER_ISA(sum_fold) = {&integer_sum_folds, &integer_sum_folds,
                                       &narrow_real_sum_folds, &narrow_complex_sum_folds};
