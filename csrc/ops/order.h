/* Where the earlier of two extremes stays: it is no worse than the later one, or it is NaN. */
#pragma once

#include "scan/tree/define.h"

INLINE state keep_earlier(state a, UNUSED state b) { return a; }

/* The shortcut of the extremes: if no element beats the running extreme, it is every result. */
#define UNCHANGED_IF(stays) .allows_shortcut = stays, .shortcut = keep_earlier

INLINE mask max_signed_stays(state a, state b) { return (ivec)a.part[0] >= (ivec)b.part[0]; }
INLINE mask min_signed_stays(state a, state b) { return (ivec)a.part[0] <= (ivec)b.part[0]; }
INLINE mask max_unsigned_stays(state a, state b) {
    return (mask)((uvec)a.part[0] >= (uvec)b.part[0]);
}
INLINE mask min_unsigned_stays(state a, state b) {
    return (mask)((uvec)a.part[0] <= (uvec)b.part[0]);
}
INLINE mask max_real_stays(state a, state b) {
    return at_most(b.part[0], a.part[0]) | is_nan(a.part[0]);
}
INLINE mask min_real_stays(state a, state b) {
    return at_most(a.part[0], b.part[0]) | is_nan(a.part[0]);
}

/* The record of a scan that compares its elements. */
#define ORDER_RECORD(function, worst, choice, ...)                                                 \
    const scan_op PER_ISA(function) = {.name = #function,                                          \
                                       .inputs = {{"x", NULL}},                                    \
                                       .element_type = same_type,                                  \
                                       .identity = worst,                                          \
                                       .kernels = choice,                                          \
                                       __VA_ARGS__}
