/* The index of a running extreme. A state is a value and its index.
 *
 * A skipped element has the worst value and the index ~i. It gives way to whatever follows, so
 * until a real element comes, the index is that of the current one. */
#include "scan/ops/order.h"

static void emit_index(planes states, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i += LANES) {
        ivec index = (ivec)load(plane(states, 1) + i);
        store(states.data + i,
              choose(first_lanes(count - i), (vec)(index ^ index >> 63), load(states.data + i)));
    }
}

#define DEFINE_ARG_SCAN(name, value_stays)                                                         \
    INLINE mask name##_stays(state a, state b) {                                                   \
        return value_stays(a, b) & ((ivec)a.part[1] >= 0);                                         \
    }                                                                                              \
    INLINE state name##_combine(state a, state b) {                                                \
        return choose_state(name##_stays(a, b), a, b, 2);                                          \
    }                                                                                              \
    DEFINE_LIFTED_SCAN(name, NULL, emit_index, 2, 2, .combine = name##_combine,                    \
                       UNCHANGED_IF(name##_stays))

DEFINE_ARG_SCAN(signed_argmax, max_signed_stays);
DEFINE_ARG_SCAN(real_argmax, max_real_stays);
DEFINE_ARG_SCAN(real_argmin, min_real_stays);

/* Only the order of the values matters, so flipping bits turns the other integer scans into one. */
INLINE void flip(planes states, ptrdiff_t count, int64_t bits) {
    for (ptrdiff_t i = 0; i < count; i += LANES)
        store(states.data + i, (vec)((ivec)load(states.data + i) ^ bits));
}

#define DEFINE_FLIPPED_SCAN(name, bits)                                                            \
    static void name##_lift(planes states, ptrdiff_t count) { flip(states, count, bits); }         \
    static const scan_kernels name = KERNELS_OF(signed_argmax, false, name##_lift, emit_index, 2, 2)

DEFINE_FLIPPED_SCAN(signed_argmin, -1);
DEFINE_FLIPPED_SCAN(unsigned_argmax, INT64_MIN);
DEFINE_FLIPPED_SCAN(unsigned_argmin, INT64_MAX);

const scan_family PER_ISA(argmax) = {&signed_argmax, &unsigned_argmax, &real_argmax};
const scan_family PER_ISA(argmin) = {&signed_argmin, &unsigned_argmin, &real_argmin};
