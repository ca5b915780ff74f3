/* Sklansky's network, along the lanes of a vector (rows) or across vectors (columns).
 *
 * At each level, the right half of every span joins the last value of its left half. Both forms
 * perform the same joins, so they give the same bits. */
#pragma once

#include "scan/state.h"

typedef struct {
    state running, pending[GROUP_LEVELS];
} network;

/* Takes the element at `offset` in its tile, and returns its local value. The lanes are separate
 * lines. With `phase`, which is offset % GROUP, constant, the branches fold away. */
INLINE state take_element(operation op, network *net, state s, int phase, ptrdiff_t offset) {
    bool ends_span = true;
    UNROLL
    for (int level = 0; level < GROUP_LEVELS; level++) {
        if (phase >> level & 1) {
            s = join(op, net->pending[level], s);
        } else if (ends_span) {
            net->pending[level] = s;
            ends_span = false;
        }
    }
    if (offset >= GROUP)
        s = join(op, net->running, s);
    if (ends_span)
        net->running = s;
    return s;
}

enum { GROUP_VECTORS = GROUP / LANES };

INLINE state last_lane(operation op, state s) {
    return permute_state(s, (ivec){0} + (LANES - 1), width_of(op));
}

INLINE state scan_lanes(operation op, state s) {
    UNROLL
    for (int level = 0; level < GROUP_LEVELS; level++) {
        int half = 1 << level;
        if (half >= LANES)
            break;
        ivec left_end = (lane_numbers() & -2 * half) + (half - 1);
        mask in_right_half = -(lane_numbers() >> level & 1);
        state joined = join(op, permute_state(s, left_end, width_of(op)), s);
        EACH_PART(p, width_of(op)) { s.part[p] = blend(in_right_half, joined.part[p], s.part[p]); }
    }
    return s;
}

/* Takes a whole group of one line, and leaves its local values in `group`. */
INLINE void take_group(operation op, network *net, state group[GROUP_VECTORS], ptrdiff_t offset) {
    UNROLL
    for (int v = 0; v < GROUP_VECTORS; v++)
        group[v] = scan_lanes(op, group[v]);
    UNROLL
    for (int level = 0; level < GROUP_LEVELS; level++) {
        int half = 1 << level;
        UNROLL
        for (int v = 0; v < GROUP_VECTORS; v++)
            if (v & half)
                group[v] = join(op, last_lane(op, group[(v & -half) - 1]), group[v]);
    }
    /* Joined on its own, the total keeps a shuffle out of the chain from group to group. */
    state total = last_lane(op, group[GROUP_VECTORS - 1]);
    if (offset >= GROUP) {
        UNROLL
        for (int v = 0; v < GROUP_VECTORS; v++)
            group[v] = join(op, net->running, group[v]);
        total = join(op, net->running, total);
    }
    net->running = total;
}
