/* Element-wise arithmetic on dense items, at any alignment. `out` may be either input. */
#pragma once

#include "array/prefetch.h"
#include "base/isa.h"

/* Halves are computed as float32, as in NumPy, and complex64 as complex128. */
INLINE bool is_widened(format items) { return is_half(items) || items == FORMAT_C64; }

/* Returns the faults that the CPU does not flag itself. `ahead`, if given, fetches later items of
 * each input, a cache line at a step. */
typedef unsigned binary_kernel(char *out, const char *a, const char *b, ptrdiff_t bytes,
                               prefetcher ahead[2]);

typedef struct {
    const char *name;
    binary_kernel *kernels[FORMATS]; /* NULL where NumPy has no such loop */
} binary_op;

enum { ADD, SUBTRACT, MULTIPLY, DIVIDE, BINARIES };

typedef struct {
    binary_op ops[BINARIES];
    binary_kernel *complex64_times_one; /* which is exact, and so needs no widening */
} binary_list;

DECLARE_PER_ISA(binary_list, binaries)

/* For `a + 0` or `a * 1`, with that constant as `b`. */
INLINE binary_kernel *identity_kernel(bool multiplies, format type) {
    return multiplies && type == FORMAT_C64
               ? binaries()->complex64_times_one
               : binaries()->ops[multiplies ? MULTIPLY : ADD].kernels[type];
}
