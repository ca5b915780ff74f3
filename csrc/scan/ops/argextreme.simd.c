/* The index of a running extreme. A state is a value and its index.
 *
 * A skipped element has the worst value and the index ~i. It gives way to whatever follows, so
 * until a real element comes, the index is that of the current one. */
#include "scan/define.h"

INLINE state later_if(mask wins, state a, state b) {
    return choose_state(wins | ((ivec)a.part[1] < 0), b, a, 2);
}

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

/* The first NaN beats everything. */
INLINE state max_real(state a, state b) {
    return later_if(~at_most(b.part[0], a.part[0]) & ~is_nan(a.part[0]), a, b);
}
INLINE state min_real(state a, state b) {
    return later_if(~at_most(a.part[0], b.part[0]) & ~is_nan(a.part[0]), a, b);
}

static void emit_index(planes states, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++) {
        int64_t index = bits_of(plane(states, 1)[i]);
        states.data[i] = word_of(index < 0 ? ~index : index);
    }
}

DEFINE_SCAN(signed_argmax, 2, 2, max_signed, NULL, .emit = emit_index);
DEFINE_SCAN(signed_argmin, 2, 2, min_signed, NULL, .emit = emit_index);
DEFINE_SCAN(unsigned_argmax, 2, 2, max_unsigned, NULL, .emit = emit_index);
DEFINE_SCAN(unsigned_argmin, 2, 2, min_unsigned, NULL, .emit = emit_index);
DEFINE_SCAN(real_argmax, 2, 2, max_real, NULL, .emit = emit_index);
DEFINE_SCAN(real_argmin, 2, 2, min_real, NULL, .emit = emit_index);

const scan_family PER_ISA(argmax) = {&signed_argmax, &unsigned_argmax, &real_argmax};
const scan_family PER_ISA(argmin) = {&signed_argmin, &unsigned_argmin, &real_argmin};
