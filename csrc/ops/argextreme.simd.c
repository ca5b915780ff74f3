/* The index of a running extreme. A state is a value and its index.
 *
 * A skipped element has the worst value and the index ~i. It gives way to whatever follows, so
 * until a real element comes, the index is that of the current one. */
#include "ops/order.h"
#include "ops/steps.h"

INLINE vec index_of(state s) { return (vec)((ivec)s.part[1] ^ (ivec)s.part[1] >> 63); }

static void emit_index(planes states, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i += LANES) {
        state s = load_state(states, i, 2, false);
        store(states.data + i, choose(first_lanes(count - i), index_of(s), s.part[0]));
    }
}

#define DEFINE_ARG_SCAN(name, value_stays)                                                         \
    INLINE mask name##_stays(state a, state b) {                                                   \
        return value_stays(a, b) & ((ivec)a.part[1] >= 0);                                         \
    }                                                                                              \
    INLINE state name##_combine(state a, state b) {                                                \
        return choose_state(name##_stays(a, b), a, b, 2);                                          \
    }                                                                                              \
    DEFINE_TREE(name, 2, INTERLEAVED, .combine = name##_combine, .result = index_of,               \
                UNCHANGED_IF(name##_stays))

DEFINE_ARG_SCAN(signed_argmax, max_signed_stays)
DEFINE_ARG_SCAN(real_argmax, max_real_stays)

/* Only the order of the values matters, so flipping bits turns the other scans into those two. */
INLINE void flip(planes states, ptrdiff_t count, int64_t bits) {
    for (ptrdiff_t i = 0; i < count; i += LANES)
        store(states.data + i, (vec)((ivec)load(states.data + i) ^ bits));
}

static void flip_all(planes states, ptrdiff_t count) { flip(states, count, -1); }
static void flip_sign(planes states, ptrdiff_t count) { flip(states, count, INT64_MIN); }
static void flip_but_sign(planes states, ptrdiff_t count) { flip(states, count, INT64_MAX); }

/* NAT is the lowest word, and this makes it the highest. */
static void wrap_nat(planes states, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i += LANES)
        store(states.data + i, (vec)((uvec)load(states.data + i) - 1));
}

#define INDEXED(name, flipped)                                                                     \
    TREE_KERNELS(name, .lift = flipped, .emit = emit_index, .is_exact = true, .is_indexed = true)

static const scan_kernels *argmax(const scan_job *job) {
    static const tree_kernels by_domain[] = {INDEXED(signed_argmax, NULL),
                                             INDEXED(signed_argmax, flip_sign),
                                             INDEXED(real_argmax, NULL)};
    return &by_domain[domain_of(job->type)].common;
}

static const scan_kernels *argmin(const scan_job *job) {
    static const tree_kernels by_domain[] = {INDEXED(signed_argmax, flip_all),
                                             INDEXED(signed_argmax, flip_but_sign),
                                             INDEXED(real_argmax, flip_sign)};
    return &by_domain[domain_of(job->type)].common;
}

static const scan_kernels *datetime_argmax(UNUSED const scan_job *job) {
    static const tree_kernels kernels = INDEXED(signed_argmax, wrap_nat);
    return &kernels.common;
}

ORDER_RECORD(cumargmax, lowest_of, argmax, .traits = &index_traits, .algebra = ALGEBRA_MAXIMUM,
             .datetimes = {"mM", NAT + 1, datetime_argmax}, .steps = PER_ISA(argmax_steps));
ORDER_RECORD(cumargmin, highest_of, argmin, .traits = &index_traits, .algebra = ALGEBRA_MINIMUM,
             .datetimes = {"mM", INT64_MAX, argmin}, .steps = PER_ISA(argmin_steps));
