/* Sklansky's network, across vectors (for columns) or along their lanes (for a row).
 *
 * At each level, the right half of every span joins the last value of its left half. Both forms
 * perform the same joins, so they give the same bits. */
#pragma once

#include "scan/state.h"

typedef struct {
    state running, pending[GROUP_LEVELS];
} network;

/* Takes element `phase` of a group, and returns its local value. The lanes are separate lines.
 * The first group of a tile has no running value to join. */
INLINE state take_element(operation op, network *net, state s, int phase, bool first_group) {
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
    if (!first_group)
        s = join(op, net->running, s);
    if (ends_span)
        net->running = s;
    return s;
}

/* A group is one long chain of dependent steps, so several are interleaved. */
enum { GROUP_VECTORS = GROUP / LANES, MAX_INTERLEAVED = 8 };

#define EACH_VECTOR(v, count)                                                                      \
    UNROLL                                                                                         \
    for (int v = 0; v < MAX_INTERLEAVED; v++)                                                      \
        if (v < (count))

INLINE state last_lane(operation op, state s) {
    return permute_state(s, (ivec){0} + (LANES - 1), width_of(op));
}

INLINE state join_within_vector(operation op, state s, int level) {
    int half = 1 << level;
    ivec left_end = (lane_numbers() & -2 * half) + (half - 1);
    state joined = join(op, permute_state(s, left_end, width_of(op)), s);
    EACH_PART (p, width_of(op)) {
        s.part[p] = blend_by_bit(level, joined.part[p], s.part[p]);
    }
    return s;
}

/* Takes whole groups of one line, and leaves their local values in `row`. */
INLINE void take_groups(operation op, state *running, state row[], int vectors, bool first_group) {
    UNROLL
    for (int level = 0; level < GROUP_LEVELS; level++) {
        int half = (1 << level) / LANES;
        EACH_VECTOR (v, vectors) {
            if (!half)
                row[v] = join_within_vector(op, row[v], level);
            else if (v & half)
                row[v] = join(op, last_lane(op, row[(v & -half) - 1]), row[v]);
        }
    }
    EACH_VECTOR (v, vectors) {
        bool joins = v >= GROUP_VECTORS || !first_group;
        /* Joined on its own, the total keeps a shuffle out of the chain from group to group. */
        state total = last_lane(op, row[v]);
        if (joins)
            row[v] = join(op, *running, row[v]);
        if (v % GROUP_VECTORS == GROUP_VECTORS - 1)
            *running = joins ? join(op, *running, total) : total;
    }
}
