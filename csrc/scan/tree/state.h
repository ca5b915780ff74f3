/* A vector of states, and the rule that combines them.
 *
 * Everything here is inlined with a constant variant, so unused parts cost nothing. */
#pragma once

#include "base/floats.h"
#include "scan/tree/kernels.h"

/* In a segmented scan, part[parts] is a mask: the span that this state covers has a reset. */
typedef struct {
    vec part[MAX_PARTS + 1];
} state;

typedef struct {
    state (*combine)(state earlier, state later);
    mask (*tame)(state s); /* NULL if any grouping is safe */
    /* Optional: if `allows_shortcut(running, element)` for every element of some octets, the
     * cheaper `shortcut` gives the local values that `combine` would. */
    mask (*allows_shortcut)(state running, state element);
    state (*shortcut)(state earlier, state later);
    /* Optional, for a rule that has `neutral` and gives the same bits in any order: `combine` in
     * scalar code. That is quicker for the end of a row or, with `prefers_scalars`, for all of
     * it. */
    uint64_t (*combine_integers)(uint64_t earlier, uint64_t later);
    bool prefers_scalars;
    /* Optional: the index that a state shows, for a backlog. The kernels' `emit` gives the same. */
    vec (*result)(state s);
    /* Optional: the identity of `combine`, down to the bits, as -0.0 is for a sum. Every part has
     * the same word. */
    bool has_neutral;
    word_bits neutral;
    bool has_separate_parts; /* one can fault while another is already infinite or NaN */
    bool is_wild_when_small;
    bool floats_stay_wild; /* among float32, every local value after a wild one is wild too */
    bool is_complex;
} tree_rule;

/* A rule, and the variant of it that is being compiled. Keeping this small shortens the build. */
typedef struct {
    const tree_rule *rule;
    int8_t parts, variants;
    bool segmented, reads_floats, reads_reversed, only_totals, takes_shortcut;
} variant;

#define NEUTRAL(kind, value) .has_neutral = true, .neutral.kind = value

INLINE state one_part(vec value) { return (state){{value}}; }

INLINE variant with_segments(variant v, bool segmented) {
    v.segmented = segmented;
    return v;
}

INLINE variant reading_floats(variant v) {
    v.reads_floats = true;
    return v;
}

INLINE variant reading_reversed(variant v) {
    v.reads_reversed = true;
    return v;
}

INLINE variant only_totals(variant v) {
    v.only_totals = true;
    return v;
}

INLINE variant by_shortcut(variant v) {
    v.takes_shortcut = true;
    return v;
}

INLINE state repeated(variant v, word value) {
    state s = {0};
    UNROLLED (p, v.parts) {
        s.part[p] = splat(value);
    }
    return s;
}

INLINE int width_of(variant v) { return v.parts + v.segmented; }

INLINE bool borrows_kernels(const slice *s) { return LANES > NARROW_LANES && is_narrow(s); }

/* The last vector of columns overlaps the one before, so as not to leave the slice. */
INLINE ptrdiff_t last_vector(ptrdiff_t lines) { return larger(lines - LANES, 0); }

/* With `one_line`, one word fills all the lanes. */
INLINE state load_state(planes from, ptrdiff_t at, int parts, bool one_line) {
    state s = {0};
    UNROLLED (p, parts) {
        s.part[p] = one_line ? splat(plane(from, p)[at]) : load(plane(from, p) + at);
    }
    return s;
}

INLINE void store_state(planes to, ptrdiff_t at, int parts, bool one_line, state s) {
    UNROLLED (p, parts) {
        if (one_line)
            plane(to, p)[at] = s.part[p][0];
        else
            store(plane(to, p) + at, s.part[p]);
    }
}

INLINE vec read_part(variant v, source from, ptrdiff_t stretch, ptrdiff_t item) {
    const char *start = from.data + stretch * from.stride;
    if (v.reads_reversed) {
        ptrdiff_t last = item + LANES - 1;
        return v.reads_floats
                   ? load_floats_reversed(start - last * sizeof(float))
                   : reverse_items(load_bytes(start - last * sizeof(word)), sizeof(word));
    }
    return v.reads_floats ? load_floats(start + item * sizeof(float))
                          : load_bytes(start + item * sizeof(word));
}

INLINE state read_source(variant v, const source parts[], ptrdiff_t stretch, ptrdiff_t item) {
    state s = {0};
    if (v.reads_floats && v.rule->is_complex) {
        load_complex64(parts->data + stretch * parts->stride + item * size_of(FORMAT_C64),
                       &s.part[0], &s.part[1]);
        return s;
    }
    UNROLLED (p, v.parts) {
        s.part[p] = read_part(v, parts[p], stretch, item);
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

INLINE mask has_reset(variant v, state s) {
    return v.segmented ? (mask)s.part[v.parts] : (mask){0};
}

INLINE state with_reset(variant v, state s, mask reset) {
    s.part[v.parts] = (vec)reset;
    return s;
}

INLINE state combine(variant v, state earlier, state later) {
    return v.takes_shortcut ? v.rule->shortcut(earlier, later) : v.rule->combine(earlier, later);
}

INLINE bool stays_wild(variant v) { return v.reads_floats && v.rule->floats_stay_wild; }

/* As `combine`, but a `later` that has a reset is returned as it is. This is a selection, so
 * nothing leaks across a reset, not even a NaN. */
INLINE state join(variant v, state earlier, state later) {
    state s = combine(v, earlier, later);
    if (v.segmented) {
        s = choose_state(has_reset(v, later), later, s, v.parts);
        s.part[v.parts] = (vec)(has_reset(v, earlier) | has_reset(v, later));
    }
    return s;
}

INLINE mask is_tame(variant v, state s) { return v.rule->tame ? v.rule->tame(s) : ~(mask){0}; }
