/* Bounds on the sizes of a block's local values, which cost less than testing each for tameness. */
#pragma once

#include "base/rough.h"
#include "scan/tree/state.h"

typedef struct {
    state least, most;
} bounds;

/* One is tame in every part of every operation. */
INLINE bounds first_bounds(operation op) { return (bounds){repeated(op, 1), repeated(op, 1)}; }

INLINE void widen_bounds(operation op, bounds *b, state s) {
    if (!op.rule->tame)
        return;
    UNROLLED (p, op.parts) {
        b->most.part[p] = roughly_greater(b->most.part[p], magnitude(s.part[p]));
        if (op.rule->is_wild_when_small)
            b->least.part[p] = roughly_lesser(b->least.part[p], magnitude(s.part[p]));
    }
}

/* The lanes in which some value may have been wild. */
INLINE mask out_of_bounds(operation op, bounds b) {
    UNROLLED (p, op.parts) {
        b.most.part[p] = (vec)((ivec)b.most.part[p] | ROUGH_BITS);
        b.least.part[p] = (vec)((ivec)b.least.part[p] & ~ROUGH_BITS);
    }
    return ~(is_tame(op, b.most) & is_tame(op, b.least));
}

/* Whether the value at `index`, of `count` in a row, must widen the bounds. */
INLINE bool needs_check(operation op, int index, int count) {
    return index == count - 1 || !stays_wild(op) || op.segmented;
}
