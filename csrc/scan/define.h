/* All that a file of operations needs. */
#pragma once

#include "isa/isa.h"
#include "scan/carry.h"
#include "scan/local.h"
#include "scan/repair.h"

/* Defines the scan_kernels `name` from the fields of an operation. A float scan also gets
 * kernels that convert float32, or complex64, as they go. */
#define DEFINE_SCAN(name, ...) DEFINE_KERNELS(name, false, NULL, NULL, __VA_ARGS__)
#define DEFINE_FLOAT_SCAN(name, ...) DEFINE_KERNELS(name, true, NULL, NULL, __VA_ARGS__)
/* Its state is not its element, or not its result. Either pass may be NULL. */
#define DEFINE_LIFTED_SCAN(name, lift, emit, ...)                                                  \
    DEFINE_KERNELS(name, false, lift, emit, __VA_ARGS__)
#define DEFINE_KERNELS(name, fuses, lift, emit, parts, kept, ...)                                  \
    static const operation name##_op = {parts, kept, .fuses_floats = fuses, __VA_ARGS__};          \
    static bool name##_local(const block *b, const cursor *c) {                                    \
        return scan_local(name##_op, b, c);                                                        \
    }                                                                                              \
    static void name##_carry(const block *b, const cursor *c) { add_carry(name##_op, b, c); }      \
    static void name##_check(cursor *c, ptrdiff_t lines) { check_carry(name##_op, c, lines); }     \
    static unsigned name##_repair(const block *b, cursor *c) { return repair(name##_op, b, c); }   \
    static const scan_kernels name = KERNELS_OF(name, fuses, lift, emit, parts, kept)
#define KERNELS_OF(name, fuses, lift, emit, parts, kept)                                           \
    {parts, kept, fuses, lift, emit, name##_local, name##_carry, name##_check, name##_repair}

INLINE mask within(vec v, double limit) { return at_most(magnitude(v), splat(limit)); }

/* The product of two complex numbers, each given as two neighbouring parts. */
INLINE state complex_times(const vec a[2], const vec b[2]) {
    return (state){{a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]}};
}

/* Within a factor of 1.5 of the modulus, and NaN if either part is. */
INLINE vec complex_size(const vec z[2]) { return magnitude(z[0]) + magnitude(z[1]); }
