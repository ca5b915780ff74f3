/* All that a file of operations needs. */
#pragma once

#include "isa/isa.h"
#include "scan/repair.h"

/* Defines the scan_kernels `name`. The last argument may be any other fields of that table. */
#define DEFINE_SCAN(name, parts_, kept_, combine, tame, ...)                                       \
    static const operation name##_op = {parts_, kept_, combine, tame, false};                      \
    static bool name##_local(const block *b, const cursor *c) {                                    \
        return b->segmented ? scan_local(with_segments(name##_op), b, c)                           \
                            : scan_local(name##_op, b, c);                                         \
    }                                                                                              \
    static void name##_carry(const block *b, const cursor *c) {                                    \
        b->segmented ? add_carry(with_segments(name##_op), b, c) : add_carry(name##_op, b, c);     \
    }                                                                                              \
    static void name##_check(cursor *c, ptrdiff_t lines) { check_carry(name##_op, c, lines); }     \
    static unsigned name##_repair(const block *b, cursor *c) { return repair(name##_op, b, c); }   \
    static const scan_kernels name = {.parts = parts_,                                             \
                                      .kept = kept_,                                               \
                                      .scan_local = name##_local,                                  \
                                      .add_carry = name##_carry,                                   \
                                      .check_carry = name##_check,                                 \
                                      .repair = name##_repair,                                     \
                                      __VA_ARGS__}

INLINE state single(vec value) { return (state){{value}}; }

INLINE mask within(vec v, double limit) { return at_most(magnitude(v), splat(limit)); }

/* The product of two complex numbers, each given as two neighbouring parts. */
INLINE state complex_times(const vec a[2], const vec b[2]) {
    return (state){{a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]}};
}

/* Within a factor of 1.5 of the modulus, and NaN if either part is. */
INLINE vec complex_size(const vec z[2]) { return magnitude(z[0]) + magnitude(z[1]); }
