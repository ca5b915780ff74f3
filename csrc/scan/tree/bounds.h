/* Bounds on the sizes of a block's local values, which cost less than testing each for tameness. */
#pragma once

#include "base/rough.h"
#include "scan/tree/state.h"

typedef struct {
    state least, most;
} bounds;

/* The bounds start at 1, which is tame in every part of every operation. */
INLINE bounds first_bounds(variant v) { return (bounds){repeated(v, 1), repeated(v, 1)}; }

INLINE void widen_bounds(variant v, bounds *b, state s) {
    if (!v.rule->tame)
        return;
    UNROLLED (p, v.parts) {
        b->most.part[p] = roughly_greater(b->most.part[p], magnitude(s.part[p]));
        if (v.rule->is_wild_when_small)
            b->least.part[p] = roughly_lesser(b->least.part[p], magnitude(s.part[p]));
    }
}

/* The lanes in which some value may have been wild. */
INLINE mask out_of_bounds(variant v, bounds b) {
    UNROLLED (p, v.parts) {
        b.most.part[p] = (vec)((ivec)b.most.part[p] | ROUGH_BITS);
        b.least.part[p] = (vec)((ivec)b.least.part[p] & ~ROUGH_BITS);
    }
    return ~(is_tame(v, b.most) & is_tame(v, b.least));
}

/* Whether the value at `index`, of `count` in a row, must widen the bounds. */
INLINE bool needs_check(variant v, int index, int count) {
    return index == count - 1 || !stays_wild(v) || v.segmented;
}
