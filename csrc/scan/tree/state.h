/* A vector of states, and the operation that combines them.
 *
 * Everything here is inlined with a constant operation, so unused parts cost nothing. */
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
    bool floats_stay_wild; /* among float32, every local value after a wild one is wild too */
    bool is_complex;
} tree_rule;

/* A rule, and the variant of it that is being compiled. Keeping this small shortens the build. */
typedef struct {
    const tree_rule *rule;
    int8_t parts, variants;
    bool segmented, reads_floats, reads_reversed, only_totals, takes_shortcut;
} operation;

#define NEUTRAL(kind, value) .has_neutral = true, .neutral.kind = value

INLINE state one_part(vec value) { return (state){{value}}; }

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
    op.takes_shortcut = true;
    return op;
}

INLINE state repeated(operation op, word value) {
    state s = {0};
    UNROLLED (p, op.parts) {
        s.part[p] = splat(value);
    }
    return s;
}

INLINE int width_of(operation op) { return op.parts + op.segmented; }

INLINE bool borrows_kernels(const slice *w) { return LANES > NARROW_LANES && is_narrow(w); }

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
    if (op.reads_floats && op.rule->is_complex) {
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

INLINE state with_reset(operation op, state s, mask reset) {
    s.part[op.parts] = (vec)reset;
    return s;
}

INLINE state combine(operation op, state earlier, state later) {
    return op.takes_shortcut ? op.rule->shortcut(earlier, later) : op.rule->combine(earlier, later);
}

INLINE bool stays_wild(operation op) { return op.reads_floats && op.rule->floats_stay_wild; }

/* `combine`, sealed at resets: a selection, so that nothing leaks across, not even a NaN. */
INLINE state join(operation op, state earlier, state later) {
    state s = combine(op, earlier, later);
    if (op.segmented) {
        s = choose_state(has_reset(op, later), later, s, op.parts);
        s.part[op.parts] = (vec)(has_reset(op, earlier) | has_reset(op, later));
    }
    return s;
}

INLINE mask is_tame(operation op, state s) { return op.rule->tame ? op.rule->tame(s) : ~(mask){0}; }
