/* Running maxima and minima. Of equal values, the earlier stays. */
#include "scan/ops/order.h"

/* Negated, the comparison is a strict one, which takes one instruction. */
INLINE state earlier_if(mask stays, state a, state b) { return choose_state(~stays, b, a, 1); }

INLINE state max_signed(state a, state b) { return earlier_if(max_signed_stays(a, b), a, b); }
INLINE state min_signed(state a, state b) { return earlier_if(min_signed_stays(a, b), a, b); }
INLINE state max_unsigned(state a, state b) { return earlier_if(max_unsigned_stays(a, b), a, b); }
INLINE state min_unsigned(state a, state b) { return earlier_if(min_unsigned_stays(a, b), a, b); }

INLINE uint64_t max_signed_scalar(uint64_t a, uint64_t b) {
    return (int64_t)b > (int64_t)a ? b : a;
}
INLINE uint64_t min_signed_scalar(uint64_t a, uint64_t b) {
    return (int64_t)b < (int64_t)a ? b : a;
}
INLINE uint64_t max_unsigned_scalar(uint64_t a, uint64_t b) { return b > a ? b : a; }
INLINE uint64_t min_unsigned_scalar(uint64_t a, uint64_t b) { return b < a ? b : a; }

/* greater_of and lesser_of keep an earlier NaN and miss a later one. All ones is a NaN too. */
INLINE state or_nan(vec extreme, state b) {
    return single((vec)((mask)extreme | is_nan(b.part[0])));
}
INLINE state max_real(state a, state b) { return or_nan(greater_of(b.part[0], a.part[0]), b); }
INLINE state min_real(state a, state b) { return or_nan(lesser_of(b.part[0], a.part[0]), b); }

/* These pass over NaNs. */
INLINE state max_number(state a, state b) {
    return single(choose(is_nan(a.part[0]), b.part[0], greater_of(b.part[0], a.part[0])));
}
INLINE state min_number(state a, state b) {
    return single(choose(is_nan(a.part[0]), b.part[0], lesser_of(b.part[0], a.part[0])));
}
INLINE mask max_number_stays(state a, state b) {
    return ~(above(b.part[0], a.part[0]) | is_nan(a.part[0]));
}
INLINE mask min_number_stays(state a, state b) {
    return ~(above(a.part[0], b.part[0]) | is_nan(a.part[0]));
}

#define INTEGER_EXTREME(name, worst)                                                               \
    .combine = name, .combine_integers = name##_scalar, NEUTRAL(integer, worst),                   \
    UNCHANGED_IF(name##_stays)

DEFINE_SCAN(signed_max, 1, 1, INTEGER_EXTREME(max_signed, INT64_MIN));
DEFINE_SCAN(signed_min, 1, 1, INTEGER_EXTREME(min_signed, INT64_MAX));
DEFINE_SCAN(unsigned_max, 1, 1, INTEGER_EXTREME(max_unsigned, 0));
DEFINE_SCAN(unsigned_min, 1, 1, INTEGER_EXTREME(min_unsigned, -1));
DEFINE_FLOAT_SCAN(real_max, 1, 1, .combine = max_real, NEUTRAL(real, -INFINITY),
                  UNCHANGED_IF(max_real_stays));
DEFINE_FLOAT_SCAN(real_min, 1, 1, .combine = min_real, NEUTRAL(real, INFINITY),
                  UNCHANGED_IF(min_real_stays));
DEFINE_FLOAT_SCAN(real_fmax, 1, 1, .combine = max_number, NEUTRAL(real, NAN),
                  UNCHANGED_IF(max_number_stays));
DEFINE_FLOAT_SCAN(real_fmin, 1, 1, .combine = min_number, NEUTRAL(real, NAN),
                  UNCHANGED_IF(min_number_stays));

const scan_family PER_ISA(max) = {&signed_max, &unsigned_max, &real_max};
const scan_family PER_ISA(min) = {&signed_min, &unsigned_min, &real_min};
const scan_family PER_ISA(fmax) = {[REAL] = &real_fmax};
const scan_family PER_ISA(fmin) = {[REAL] = &real_fmin};
