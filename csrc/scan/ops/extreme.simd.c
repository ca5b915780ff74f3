/* Running maxima and minima. Of equal values, the earlier stays. */
#include "scan/define.h"

INLINE state later_if(mask wins, state a, state b) { return choose_state(wins, b, a, 1); }

INLINE state max_signed(state a, state b) {
    return later_if((ivec)b.part[0] > (ivec)a.part[0], a, b);
}
INLINE state min_signed(state a, state b) {
    return later_if((ivec)b.part[0] < (ivec)a.part[0], a, b);
}
INLINE state max_unsigned(state a, state b) {
    return later_if((mask)((uvec)b.part[0] > (uvec)a.part[0]), a, b);
}
INLINE state min_unsigned(state a, state b) {
    return later_if((mask)((uvec)b.part[0] < (uvec)a.part[0]), a, b);
}

/* greater_of and lesser_of keep an earlier NaN and miss a later one. All ones is a NaN too. */
INLINE state or_nan(vec extreme, state b) {
    return single((vec)((mask)extreme | is_nan(b.part[0])));
}
INLINE state max_real(state a, state b) { return or_nan(greater_of(b.part[0], a.part[0]), b); }
INLINE state min_real(state a, state b) { return or_nan(lesser_of(b.part[0], a.part[0]), b); }

INLINE state max_number(state a, state b) {
    return later_if(is_nan(a.part[0]), single(greater_of(b.part[0], a.part[0])), b);
}
INLINE state min_number(state a, state b) {
    return later_if(is_nan(a.part[0]), single(lesser_of(b.part[0], a.part[0])), b);
}

DEFINE_SCAN(signed_max, 1, 1, max_signed, NULL, );
DEFINE_SCAN(signed_min, 1, 1, min_signed, NULL, );
DEFINE_SCAN(unsigned_max, 1, 1, max_unsigned, NULL, );
DEFINE_SCAN(unsigned_min, 1, 1, min_unsigned, NULL, );
DEFINE_SCAN(real_max, 1, 1, max_real, NULL, );
DEFINE_SCAN(real_min, 1, 1, min_real, NULL, );
DEFINE_SCAN(real_fmax, 1, 1, max_number, NULL, );
DEFINE_SCAN(real_fmin, 1, 1, min_number, NULL, );

const scan_family PER_ISA(max) = {&signed_max, &unsigned_max, &real_max};
const scan_family PER_ISA(min) = {&signed_min, &unsigned_min, &real_min};
const scan_family PER_ISA(fmax) = {[REAL] = &real_fmax};
const scan_family PER_ISA(fmin) = {[REAL] = &real_fmin};
