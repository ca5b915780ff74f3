/* Sklansky's network, across vectors (for columns) or along their lanes (for a row).
 *
 * At each level, the right half of every span joins the last value of its left half. Both forms
 * perform the same joins, so they give the same bits. */
#pragma once

#include "scan/tree/state.h"

typedef struct {
    state running, pending[GROUP_LEVELS];
} network;

/* Takes element `phase` of a group, and returns its local value. The lanes are separate lines.
 * The first group of a tile has no running value to join. */
INLINE state take_element(operation op, network *net, state s, int phase, bool first_group) {
    bool ends_span = true;
    UNROLLED (level, GROUP_LEVELS) {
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

INLINE state last_lane(operation op, state s) {
    return permute_state(s, (ivec){0} + (LANES - 1), op.parts);
}

/* In a row, the resets are bits, one for each element, and scalar code works out whose span has
 * one. These are the elements in the right half of a span at `level`. */
INLINE uint64_t right_halves(int level) { return ~(UINT64_MAX / ((1u << (1 << level)) + 1)); }

/* Hands the reset of each left half's last element on to all of the right half. */
INLINE uint64_t spread_resets(uint64_t resets, int level) {
    uint64_t right = right_halves(level), starts = right & ~(right << 1);
    return resets | (resets << 1 & starts) * ((1u << (1 << level)) - 1);
}

INLINE state join_if(operation op, mask where, state earlier, state later) {
    return choose_state(where, combine(op, earlier, later), later, op.parts);
}

INLINE state join_halves(operation op, const state row[], int v, int level, uint64_t resets) {
    int half = 1 << level, half_vectors = half / LANES;
    if (half_vectors && !(v & half_vectors))
        return row[v];
    bool joins_neutral = op.rule->has_neutral && !op.segmented;
    state left = half_vectors ? last_lane(op, row[(v & -half_vectors) - 1]) : row[v];
    if (!half_vectors) {
        UNROLLED (p, op.parts) {
            left.part[p] = joins_neutral
                               ? ends_for_right_halves(level, left.part[p], op.rule->neutral.real)
                               : ends_of_left_halves(level, left.part[p]);
        }
    }
    if (op.segmented)
        return join_if(op, lanes_of((right_halves(level) & ~resets) >> v * LANES), left, row[v]);
    state joined = combine(op, left, row[v]);
    if (half_vectors || joins_neutral)
        return joined;
    UNROLLED (p, op.parts) {
        joined.part[p] = blend_by_bit(level, joined.part[p], row[v].part[p]);
    }
    return joined;
}

/* Takes whole groups of one line, and leaves their local values in `row`. */
INLINE void take_groups(operation op, state *running, state row[], uint64_t resets, int vectors,
                        bool first_group) {
    UNROLLED (level, GROUP_LEVELS) {
        UNROLLED (v, vectors) {
            row[v] = join_halves(op, row, v, level, resets);
        }
        resets = spread_resets(resets, level);
    }
    UNROLLED (v, vectors) {
        bool joins = v >= GROUP_VECTORS || !first_group;
        /* Joined on its own, the total keeps a shuffle out of the chain from group to group. */
        state total = last_lane(op, row[v]);
        if (op.segmented) {
            row[v].part[op.parts] = (vec)lanes_of(resets >> v * LANES);
            total.part[op.parts] = (vec)lanes_of(-(resets >> (v * LANES + LANES - 1) & 1));
        }
        if (joins)
            row[v] = join(op, *running, row[v]);
        if (v % GROUP_VECTORS == GROUP_VECTORS - 1)
            *running = joins ? join(op, *running, total) : total;
    }
}

/* The same for groups that are known to have no reset, and to follow another in their tile. */
INLINE void take_groups_without_resets(operation op, state *running, state row[], int vectors) {
    vec has_had_reset = running->part[op.parts];
    take_groups(with_segments(op, false), running, row, 0, vectors, false);
    running->part[op.parts] = has_had_reset;
    UNROLLED (v, vectors) {
        row[v].part[op.parts] = has_had_reset;
    }
}
