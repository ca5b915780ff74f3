/* Reduction kernels, made from a scan's operation. */
#pragma once

#include "base/rough.h"
#include "reduce/kernels.h"
#include "scan/tree/state.h"

/* Defines the fold_kernels name_folds, after DEFINE_TREE(name). */
#define DEFINE_FOLD(name, floats)                                                                  \
    static void name##_fold(const fold_block *b) { fold(name##_op, floats, b); }                   \
    static void name##_loop(const fold_block *b, const word *flags) { loop(name##_op, b, flags); } \
    static const fold_kernels name##_folds = {name##_parts, floats, name##_fold, name##_loop}

enum { FOLD_VECTORS = FOLD_WIDTH / LANES };

typedef struct {
    state total;
    vec least; /* roughly the smallest size that it has had */
} partial;

INLINE partial start_partial(state s) { return (partial){s, splat(INFINITY)}; }

INLINE vec size_of_state(operation op, state s) {
    return op.rule->is_complex ? magnitude(s.part[0]) + magnitude(s.part[1]) : magnitude(s.part[0]);
}

INLINE void include(operation op, partial *p, state s) {
    p->total = combine(op, p->total, s);
    p->least = roughly_lesser(size_of_state(op, p->total), p->least);
}

/* Unless `may_have_lost`, both partials are known to have stayed in range. */
INLINE partial joined(operation op, partial a, partial b, bool may_have_lost) {
    state total = combine(op, a.total, b.total);
    vec size = size_of_state(op, total);
    return (partial){total,
                     may_have_lost ? roughly_lesser(size, roughly_lesser(a.least, b.least)) : size};
}

/* An overflow stays in a total by itself, and an underflow is passed off as one. Like all else
 * in a fold, this flags no fault for a NaN. */
INLINE state checked(operation op, partial p) {
    if (op.rule->is_wild_when_small) {
        mask lost = ((ivec)p.least < bits_of(0x1p-1000)) & ~is_nan(p.total.part[0]);
        p.total.part[0] = choose(lost, splat(INFINITY), p.total.part[0]);
    }
    return p.total;
}

INLINE state identity_state(const fold_block *b) { return (state){{splat(b->identity)}}; }

INLINE void fold_row(operation op, fold_block *b, ptrdiff_t line) {
    ptrdiff_t count = b->window.count, at = count < FOLD_WIDTH ? 0 : FOLD_WIDTH;
    partial partials[FOLD_VECTORS];
    prefetch_next(&b->ahead, FOLD_WIDTH / PREFETCH_ITEMS);
    UNROLLED (v, FOLD_VECTORS) {
        partials[v] =
            start_partial(at ? read_source(op, b->source, line, v * LANES) : identity_state(b));
    }
    for (; at + FOLD_WIDTH <= count; at += FOLD_WIDTH) {
        prefetch_next(&b->ahead, FOLD_WIDTH / PREFETCH_ITEMS);
        UNROLLED (v, FOLD_VECTORS) {
            include(op, &partials[v], read_source(op, b->source, line, at + v * LANES));
        }
    }
    UNROLLED (v, FOLD_VECTORS) {
        if (at + v * LANES >= count)
            break;
        partial with = partials[v];
        include(op, &with, read_source(op, b->source, line, at + v * LANES));
        mask real = first_lanes(count - at - v * LANES);
        partials[v].total = choose_state(real, with.total, partials[v].total, op.parts);
        partials[v].least = choose(real, with.least, partials[v].least);
    }
    UNROLLED (step, 4) {
        int apart = FOLD_WIDTH / 2 >> step;
        UNROLLED (v, apart / LANES) {
            partials[v] = joined(op, partials[v], partials[v + apart / LANES], true);
        }
        if (apart < LANES) {
            ivec across = lane_numbers() ^ apart;
            partial other = {permute_state(partials[0].total, across, op.parts),
                             permute(partials[0].least, across)};
            partials[0] = joined(op, partials[0], other, true);
        }
    }
    include(op, &partials[0], load_state(b->totals, line, op.parts, true));
    store_state(b->totals, line, op.parts, true, checked(op, partials[0]));
}

INLINE void fold_columns(operation op, fold_block *b, ptrdiff_t line, state total) {
    partial p = start_partial(total);
    /* Not even four float32 have a product too small for float64. */
    const int first_lossy_level = op.reads_floats ? GROUP_LEVELS : 1;
    ptrdiff_t at = 0;
    for (; at + GROUP <= b->window.count; at += GROUP) {
        prefetch_next(&b->ahead, LANES);
        /* In pairs, so that no step waits long for the one before. */
        partial group[GROUP];
        UNROLLED (i, GROUP) {
            group[i] = start_partial(read_source(op, b->source, at + i, line));
        }
        UNROLLED (level, GROUP_LEVELS)
            UNROLLED (i, GROUP / 2 >> level) {
                group[i] = joined(op, group[2 * i], group[2 * i + 1], level >= first_lossy_level);
            }
        p = joined(op, p, group[0], true);
    }
    for (; at < b->window.count; at++)
        include(op, &p, read_source(op, b->source, at, line));
    store_state(b->totals, line, op.parts, false, checked(op, p));
}

INLINE void fold_variant(operation op, const fold_block *given) {
    fold_block b = *given;
    for (ptrdiff_t line = 0; b.window.by_rows && line < b.window.lines; line++)
        fold_row(op, &b, line);
    if (b.window.by_rows)
        return;
    ptrdiff_t last = last_vector(b.window.lines);
    state last_total = load_state(b.totals, last, op.parts, false);
    for (ptrdiff_t line = 0; line < b.window.lines; line += LANES)
        fold_columns(op, &b, smaller(line, last),
                     line < last ? load_state(b.totals, line, op.parts, false) : last_total);
}

INLINE void fold(operation op, bool takes_floats, const fold_block *b) {
    if (takes_floats && b->reads_floats)
        fold_variant(reading_floats(op), b);
    else
        fold_variant(op, b);
}

/* Every lane holds a real step or the identity, so any fault that the CPU flags is real. */
INLINE void loop(operation op, const fold_block *b, const word *flags) {
    const window w = b->window;
    for (ptrdiff_t line = 0; op.rule->tame && line < w.lines; line += w.by_rows ? 1 : LANES) {
        mask wanted = is_set(w.by_rows ? splat(flags[line]) : load(flags + line)) &
                      first_lanes(w.by_rows ? LANES : w.lines - line);
        if (!any(wanted))
            continue;
        state before = load_state(b->totals, line, op.parts, w.by_rows);
        state total = choose_state(wanted, before, identity_state(b), op.parts);
        planes x = {(word *)b->source[0].data,
                    (b->source[op.parts - 1].data - b->source[0].data) / sizeof(word)};
        for (ptrdiff_t i = 0; i < w.count; i++) {
            state s =
                load_state(x, line * line_step(&w) + i * position_step(&w), op.parts, w.by_rows);
            total = combine(op, total, choose_state(wanted, s, identity_state(b), op.parts));
        }
        store_state(b->totals, line, op.parts, w.by_rows,
                    choose_state(wanted, total, before, op.parts));
    }
}
