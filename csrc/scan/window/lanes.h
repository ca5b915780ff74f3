/* The window engine's own vector code. */
#pragma once

#include "base/isa.h"

enum { MAX_LANES = 8 };

typedef struct {
    /* These transpose between a row of words for each lane and a vector for each position. `count`
     * is at least the number of lanes. `floats` has a bit for each row that holds float32
     * instead. */
    void (*interleave)(word *vectors, char *const rows[], ptrdiff_t count, unsigned floats);
    void (*deal)(const word *vectors, char *const rows[], ptrdiff_t count, unsigned floats);
    /* Replaces each bound by the number of ordinals below it. Both lists are sorted, and the last
     * ordinal is not below the last bound. */
    void (*count_below)(int64_t *bounds, ptrdiff_t count, const int64_t *ordinals);
} lane_kernels;

DECLARE_PER_ISA(lane_kernels, lanes)
