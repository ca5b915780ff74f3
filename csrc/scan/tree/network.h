/* Sklansky's network, across vectors (for columns) or along their lanes (for a row).
 *
 * At each level, the right half of every span joins the last value of its left half. Both forms
 * perform the same joins, so they give the same bits. */
#pragma once

#include "scan/tree/state.h"

typedef struct {
    state running, pending[OCTET_LEVELS];
} network;

/* Takes element `phase` of an octet, and returns its local value. The lanes are separate lines.
 * The first octet of a tile has no running value to join. */
INLINE state take_element(variant v, network *net, state s, int phase, bool first_octet) {
    bool ends_span = true;
    UNROLLED (level, OCTET_LEVELS) {
        if (phase >> level & 1) {
            s = join(v, net->pending[level], s);
        } else if (ends_span) {
            net->pending[level] = s;
            ends_span = false;
        }
    }
    if (!first_octet)
        s = join(v, net->running, s);
    if (ends_span)
        net->running = s;
    return s;
}

/* An octet is one long chain of dependent steps, so several are interleaved. */
enum { OCTET_VECTORS = OCTET / LANES, MAX_INTERLEAVED = 8 };

INLINE state last_lane(variant v, state s) {
    return permute_state(s, (ivec){0} + (LANES - 1), v.parts);
}

/* In a row, the resets are a bit for each element, and scalar code works out which spans have one.
 * This gives the bits of the elements in the right half of a span at `level`: 0xaa..., 0xcc...,
 * 0xf0... */
INLINE uint64_t right_halves(int level) { return ~(UINT64_MAX / ((1u << (1 << level)) + 1)); }

/* Hands the reset of each left half's last element on to all of the right half. */
INLINE uint64_t spread_resets(uint64_t resets, int level) {
    uint64_t right = right_halves(level), starts = right & ~(right << 1);
    return resets | (resets << 1 & starts) * ((1u << (1 << level)) - 1);
}

INLINE state join_if(variant v, mask where, state earlier, state later) {
    return choose_state(where, combine(v, earlier, later), later, v.parts);
}

INLINE state join_halves(variant v, const state row[], int i, int level, uint64_t resets) {
    int half = 1 << level, half_vectors = half / LANES;
    if (half_vectors && !(i & half_vectors))
        return row[i];
    bool joins_neutral = v.rule->has_neutral && !v.segmented;
    state left = half_vectors ? last_lane(v, row[(i & -half_vectors) - 1]) : row[i];
    if (!half_vectors) {
        UNROLLED (p, v.parts) {
            left.part[p] = joins_neutral
                               ? ends_for_right_halves(level, left.part[p], v.rule->neutral.real)
                               : ends_of_left_halves(level, left.part[p]);
        }
    }
    if (v.segmented)
        return join_if(v, lanes_of((right_halves(level) & ~resets) >> i * LANES), left, row[i]);
    state joined = combine(v, left, row[i]);
    if (half_vectors || joins_neutral)
        return joined;
    UNROLLED (p, v.parts) {
        joined.part[p] = blend_by_bit(level, joined.part[p], row[i].part[p]);
    }
    return joined;
}

/* Takes whole octets of one line, and leaves their local values in `row`. */
INLINE void take_octets(variant v, state *running, state row[], uint64_t resets, int vectors,
                        bool first_octet) {
    UNROLLED (level, OCTET_LEVELS) {
        UNROLLED (i, vectors) {
            row[i] = join_halves(v, row, i, level, resets);
        }
        resets = spread_resets(resets, level);
    }
    UNROLLED (i, vectors) {
        bool joins = i >= OCTET_VECTORS || !first_octet;
        /* The total is joined on its own, which keeps a shuffle out of the dependency from one
         * octet to the next. */
        state total = last_lane(v, row[i]);
        if (v.segmented) {
            row[i].part[v.parts] = (vec)lanes_of(resets >> i * LANES);
            total.part[v.parts] = (vec)lanes_of(-(resets >> (i * LANES + LANES - 1) & 1));
        }
        if (joins)
            row[i] = join(v, *running, row[i]);
        if (i % OCTET_VECTORS == OCTET_VECTORS - 1)
            *running = joins ? join(v, *running, total) : total;
    }
}

/* The same for octets that are known to have no reset, and to follow another in their tile. */
INLINE void take_octets_without_resets(variant v, state *running, state row[], int vectors) {
    vec has_had_reset = running->part[v.parts];
    take_octets(with_segments(v, false), running, row, 0, vectors, false);
    running->part[v.parts] = has_had_reset;
    UNROLLED (i, vectors) {
        row[i].part[v.parts] = has_had_reset;
    }
}
