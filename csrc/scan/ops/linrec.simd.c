/* h = a * h + b. A state is the map of a span: its value from h = 0, then its product of gates. */
#include "scan/define.h"

/* A product of gates may underflow. What that drops is below 2^-740, given these limits. A large
 * product would magnify cancellation between the carry and the local value. */
#define VALUE_LIMIT 0x1p256
#define GAIN_LIMIT 0x1p20

INLINE state compose_real(state a, state b) {
    return (state){{b.part[1] * a.part[0] + b.part[0], b.part[1] * a.part[1]}};
}

INLINE mask real_is_tame(state s) {
    return within(s.part[0], VALUE_LIMIT) & within(s.part[1], GAIN_LIMIT);
}

INLINE state compose_complex(state a, state b) {
    state decayed = complex_times(b.part + 2, a.part), gain = complex_times(b.part + 2, a.part + 2);
    return (state){
        {decayed.part[0] + b.part[0], decayed.part[1] + b.part[1], gain.part[0], gain.part[1]}};
}

INLINE mask complex_is_tame(state s) {
    return at_most(complex_size(s.part), splat(VALUE_LIMIT)) &
           at_most(complex_size(s.part + 2), splat(GAIN_LIMIT));
}

DEFINE_FLOAT_SCAN(real_linrec, 2, 1, .combine = compose_real, .tame = real_is_tame);
DEFINE_SCAN(complex_linrec, 4, 2, .combine = compose_complex, .tame = complex_is_tame);

const scan_family PER_ISA(linrec) = {[REAL] = &real_linrec, [COMPLEX] = &complex_linrec};
