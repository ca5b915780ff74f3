/* A vector of states, and the operation that combines them.
 *
 * Everything here is inlined with a constant operation, so unused parts cost nothing. */
#pragma once

#include "scan/kernels.h"
#include "simd/floats.h"

/* In a segmented scan, part[parts] is a mask: the span that this state covers has a reset. */
typedef struct {
    vec part[MAX_PARTS + 1];
} state;

typedef struct {
    int parts, kept; /* as in scan_kernels; the parts that are not kept are zero in a carry */
    state (*combine)(state earlier, state later);
    mask (*tame)(state s); /* NULL if any grouping is safe */
    /* Optional: if `allows_shortcut(running, element)` for every element of some groups, the
     * cheaper `shortcut` gives the local values that `combine` would. */
    mask (*allows_shortcut)(state running, state element);
    state (*shortcut)(state earlier, state later);
    /* Optional, with `neutral`, where any order gives the same bits: `combine` in scalar code,
     * which is quicker for the end of a row or, with `prefers_scalars`, for all of it. */
    uint64_t (*combine_integers)(uint64_t earlier, uint64_t later);
    bool prefers_scalars;
    /* Optional: a word that, in every part of `earlier`, leaves the bits of `later` as they are. */
    bool has_neutral;
    word_bits neutral;
    bool has_separate_parts; /* one can fault while another is already infinite or NaN */
    bool is_wild_when_small;
    bool stays_wild; /* every local value after a wild one is wild too */
    bool fuses_floats;
    bool segmented, reads_floats, reads_reversed, only_totals; /* the variant being compiled */
} operation;

#define NEUTRAL(kind, value) .has_neutral = true, .neutral.kind = value

INLINE state single(vec value) { return (state){{value}}; }

INLINE operation with_segments(operation op, bool segmented) {
    op.segmented = segmented;
    return op;
}

INLINE operation reading_floats(operation op) {
    op.reads_floats = true;
    return op;
}

INLINE operation reading_reversed(operation op) {
    op.reads_reversed = true;
    return op;
}

INLINE operation only_totals(operation op) {
    op.only_totals = true;
    return op;
}

INLINE operation by_shortcut(operation op) {
    op.combine = op.shortcut;
    return op;
}

INLINE int width_of(operation op) { return op.parts + op.segmented; }

/* The last vector of columns overlaps the one before, so as not to leave the window. */
INLINE ptrdiff_t last_vector(ptrdiff_t lines) { return larger(lines - LANES, 0); }

/* With `single`, one word fills all the lanes. */
INLINE state load_state(planes from, ptrdiff_t at, int parts, bool single) {
    state s = {0};
    UNROLLED (p, parts) {
        s.part[p] = single ? splat(plane(from, p)[at]) : load(plane(from, p) + at);
    }
    return s;
}

INLINE void store_state(planes to, ptrdiff_t at, int parts, bool single, state s) {
    UNROLLED (p, parts) {
        if (single)
            plane(to, p)[at] = s.part[p][0];
        else
            store(plane(to, p) + at, s.part[p]);
    }
}

INLINE vec read_part(operation op, source from, ptrdiff_t run, ptrdiff_t item) {
    const char *start = from.data + run * from.run_stride;
    if (op.reads_reversed) {
        ptrdiff_t last = item + LANES - 1;
        return op.reads_floats
                   ? load_floats_reversed(start - last * sizeof(float))
                   : reverse_items(load_bytes(start - last * sizeof(word)), sizeof(word));
    }
    return op.reads_floats ? load_floats(start + item * sizeof(float))
                           : load_bytes(start + item * sizeof(word));
}

INLINE state read_source(operation op, const source parts[], ptrdiff_t run, ptrdiff_t item) {
    state s = {0};
    if (op.reads_floats && op.kept == 2) {
        load_complex64(parts->data + run * parts->run_stride + item * size_of(FORMAT_C64),
                       &s.part[0], &s.part[1]);
        return s;
    }
    UNROLLED (p, op.parts) {
        s.part[p] = read_part(op, parts[p], run, item);
    }
    return s;
}

INLINE state choose_state(mask m, state yes, state no, int parts) {
    UNROLLED (p, parts) {
        no.part[p] = choose(m, yes.part[p], no.part[p]);
    }
    return no;
}

INLINE state permute_state(state s, ivec from, int parts) {
    UNROLLED (p, parts) {
        s.part[p] = permute(s.part[p], from);
    }
    return s;
}

INLINE mask has_reset(operation op, state s) {
    return op.segmented ? (mask)s.part[op.parts] : (mask){0};
}

/* Where nothing comes before an element, the parts that would act on it must not count as wild. */
INLINE state as_carry(operation op, state s, mask where) {
    UNROLLED (p, op.parts) {
        if (p >= op.kept)
            s.part[p] = (vec)((mask)s.part[p] & ~where);
    }
    return s;
}

INLINE state with_reset(operation op, state s, mask reset) {
    s.part[op.parts] = (vec)reset;
    return as_carry(op, s, reset);
}

/* `combine`, sealed at resets: a selection, so that nothing leaks across, not even a NaN. */
INLINE state join(operation op, state earlier, state later) {
    state s = op.combine(earlier, later);
    if (op.segmented) {
        s = choose_state(has_reset(op, later), later, s, op.parts);
        s.part[op.parts] = (vec)(has_reset(op, earlier) | has_reset(op, later));
    }
    return s;
}

INLINE mask is_tame(operation op, state s) { return op.tame ? op.tame(s) : ~(mask){0}; }
