/* Element-wise passes over planes. Flags are the integers 0 and 1. */
#pragma once

#include "array/slice.h"
#include "base/isa.h"

typedef struct {
    void (*fill)(word *to, word value, ptrdiff_t count);
    void (*replace)(word *values, const word *flags, word value, ptrdiff_t count);
    void (*flag_nans)(word *flags, const word *values, ptrdiff_t count, bool are_datetimes);
    /* Sets or clears each value's flag, and returns whether any is set. */
    bool (*flag_not_finite)(word *flags, const word *real, const word *imag, ptrdiff_t count,
                            bool flags_zeros);
    /* Writes first, first + step, ... at the slice's positions, and ~number where a flag is set. */
    void (*number)(word *to, const slice *s, int64_t first, int64_t step, const word *flags);
    /* Copies words from any address, but writes `value` wherever `bytes` is nonzero. */
    void (*copy_unless)(word *to, const char *from, const char *bytes, word value, ptrdiff_t count);
    /* Writes a byte for each word at any address: 1 if it is NaN, and else 0. */
    void (*mark_nans)(char *bytes, const char *from, ptrdiff_t count);
    /* Takes `from` where a flag is set. */
    void (*merge)(word *values, const word *flags, const word *from, ptrdiff_t count);
} pass_kernels;

DECLARE_PER_ISA(pass_kernels, passes)
