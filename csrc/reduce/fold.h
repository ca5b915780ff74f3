/* Reduction kernels, made from a scan's operation. */
#pragma once

#include "base/narrower.h"
#include "base/rough.h"
#include "reduce/kernels.h"
#include "scan/tree/state.h"

/* Defines the fold_kernels name_folds, after DEFINE_TREE(name). */
#define DEFINE_FOLD(name, floats, ends)                                                            \
    DEFINE_FOLD_KERNEL(name##_fold, run_fold(name##_op, floats, false, b))                         \
    DEFINE_FOLD_KERNEL(name##_loop, run_fold(name##_op, floats, true, b))                          \
    static const fold_kernels name##_folds = {name##_parts, floats, ends, PER_ISA(name##_fold),    \
                                              PER_ISA(name##_loop)}

#define DEFINE_FOLD_KERNEL(name, call)                                                             \
    fold_kernel NARROWER(name);                                                                    \
    bool PER_ISA(name)(const fold_block *b) {                                                      \
        return borrows_kernels(&b->slice) ? NARROWER(name)(b) : call;                              \
    }

enum { FOLD_VECTORS = FOLD_WIDTH / LANES, SHORT_VECTORS = 4 };

typedef struct {
    state total;
    vec least; /* roughly the smallest size that it has had */
} partial;

INLINE partial start_partial(state s) { return (partial){s, splat(INFINITY)}; }

/* A real zero counts as large: its bits wrap. If it came of an underflow, the CPU says so. */
INLINE vec size_of_state(operation op, state s) {
    return op.rule->is_complex ? magnitude(s.part[0]) + magnitude(s.part[1])
                               : magnitude((vec)((uvec)s.part[0] - 1));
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

/* A total that may have lost digits to an underflow becomes NaN. Like all else in a fold, this
 * flags no fault for a NaN. */
INLINE state checked(operation op, partial p, mask *any_lost) {
    if (op.rule->is_wild_when_small) {
        mask lost = ((ivec)p.least < bits_of(0x1p-1000)) & ~is_nan(p.total.part[0]);
        p.total.part[0] = (vec)((mask)p.total.part[0] | lost);
        *any_lost |= lost;
    }
    return p.total;
}

INLINE state identity_state(const fold_block *b) { return (state){{splat(b->identity)}}; }

INLINE void fold_row(operation op, fold_block *b, ptrdiff_t line, mask *any_lost) {
    ptrdiff_t count = b->slice.count, at = count < FOLD_WIDTH ? 0 : FOLD_WIDTH;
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
    store_state(b->totals, line, op.parts, true, checked(op, partials[0], any_lost));
}

INLINE void fold_columns(operation op, fold_block *b, ptrdiff_t line, state total, mask *any_lost) {
    partial p = start_partial(total);
    /* Not even four float32 have a product too small for float64. */
    const int first_lossy_level = op.reads_floats ? GROUP_LEVELS : 1;
    ptrdiff_t at = 0;
    for (; at + GROUP <= b->slice.count; at += GROUP) {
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
    for (; at < b->slice.count; at++)
        include(op, &p, read_source(op, b->source, at, line));
    store_state(b->totals, line, op.parts, false, checked(op, p, any_lost));
}

/* Less than a group is too little work for one turn of a loop, so this takes several vectors. */
INLINE void fold_short_columns(operation op, fold_block *b, ptrdiff_t line, mask *any_lost) {
    partial p[SHORT_VECTORS];
    UNROLLED (v, SHORT_VECTORS) {
        p[v] = start_partial(load_state(b->totals, line + v * LANES, op.parts, false));
    }
    for (ptrdiff_t at = 0; at < b->slice.count; at++)
        UNROLLED (v, SHORT_VECTORS) {
            include(op, &p[v], read_source(op, b->source, at, line + v * LANES));
        }
    UNROLLED (v, SHORT_VECTORS) {
        store_state(b->totals, line + v * LANES, op.parts, false, checked(op, p[v], any_lost));
    }
}

/* In the plain loop every lane holds a real step or the identity, so any fault that the CPU flags
 * is real. */
INLINE void loop_columns(operation op, fold_block *b, ptrdiff_t line, state before) {
    mask wanted = is_set(load(b->redo + line)) & first_lanes(b->slice.lines - line);
    state total = choose_state(wanted, before, identity_state(b), op.parts);
    for (ptrdiff_t at = 0; any(wanted) && at < b->slice.count; at++) {
        if (at % GROUP == 0)
            prefetch_next(&b->ahead, LANES);
        state s = read_source(op, b->source, at, line);
        total = combine(op, total, choose_state(wanted, s, identity_state(b), op.parts));
    }
    store_state(b->totals, line, op.parts, false, choose_state(wanted, total, before, op.parts));
}

/* A real product that is zero or infinite only changes its sign, or becomes NaN, in any order. */
INLINE state after_an_end(operation op, const fold_block *b, ptrdiff_t line, ptrdiff_t *at,
                          state total) {
    state lanes = one_part(magnitude(total.part[0])), more = lanes;
    for (; *at + 2 * LANES <= b->slice.count; *at += 2 * LANES) {
        lanes = combine(op, lanes, read_source(op, b->source, line, *at));
        more = combine(op, more, read_source(op, b->source, line, *at + LANES));
    }
    lanes = combine(op, lanes, more);
    for (int lane = 0; lane < LANES; lane++)
        total = combine(op, total, one_part(splat(lanes.part[0][lane])));
    return total;
}

INLINE void loop_row(operation op, fold_block *b, ptrdiff_t line) {
    state total = load_state(b->totals, line, op.parts, true);
    ptrdiff_t at = 0;
    word size = magnitude(total.part[0])[0];
    if (op.rule->is_wild_when_small && !op.rule->is_complex && (size == 0 || size == INFINITY))
        total = after_an_end(op, b, line, &at, total);
    for (; at < b->slice.count; at++) {
        if (at % GROUP == 0 && any(is_nan(total.part[0]) & is_nan(total.part[op.parts - 1])))
            break;
        state s = {0};
        UNROLLED (p, op.parts) {
            s.part[p] =
                splat(((const word *)(b->source[p].data + line * b->source[p].run_stride))[at]);
        }
        total = combine(op, total, s);
    }
    store_state(b->totals, line, op.parts, true, total);
}

INLINE bool run_variant(operation op, bool is_loop, const fold_block *given) {
    fold_block b = *given;
    mask lost = {0};
    if (b.slice.by_rows) {
        for (ptrdiff_t line = 0; line < b.slice.lines; line++) {
            if (!is_loop)
                fold_row(op, &b, line, &lost);
            else if (!op.reads_floats && bits_of(b.redo[line]))
                loop_row(op, &b, line);
        }
        return any(lost);
    }
    ptrdiff_t last = last_vector(b.slice.lines);
    state last_total = load_state(b.totals, last, op.parts, false);
    ptrdiff_t line = 0;
    if (!is_loop && b.slice.count < GROUP)
        for (; line + SHORT_VECTORS * LANES <= last; line += SHORT_VECTORS * LANES)
            fold_short_columns(op, &b, line, &lost);
    for (; line < b.slice.lines; line += LANES) {
        state total = line < last ? load_state(b.totals, line, op.parts, false) : last_total;
        if (is_loop)
            loop_columns(op, &b, smaller(line, last), total);
        else
            fold_columns(op, &b, smaller(line, last), total, &lost);
    }
    return any(lost);
}

INLINE bool run_fold(operation op, bool takes_floats, bool is_loop, const fold_block *b) {
    if (is_loop && !op.rule->tame)
        return false;
    return takes_floats && b->reads_floats ? run_variant(reading_floats(op), is_loop, b)
                                           : run_variant(op, is_loop, b);
}
