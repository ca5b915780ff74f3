/* The window engine's own vector code. */
#pragma once

#include "base/isa.h"

enum { MAX_LANES = 8 };

typedef struct {
    /* Between a row of words for each lane, and a vector for each of at least as many positions.
     * `floats` has a bit for each row that holds float32 instead. */
    void (*interleave)(word *vectors, char *const rows[], ptrdiff_t count, unsigned floats);
    void (*deal)(const word *vectors, char *const rows[], ptrdiff_t count, unsigned floats);
    /* Replaces each of some rising bounds by the number of keys below it. The keys rise too, and
     * reach the last bound. */
    void (*count_below)(int64_t *bounds, ptrdiff_t count, const int64_t *keys);
} lane_kernels;

DECLARE_PER_ISA(lane_kernels, lanes)
