/* Reduction kernels, made from a scan's operation. */
#pragma once

#include "base/narrower.h"
#include "base/rough.h"
#include "reduce/kernels.h"
#include "scan/tree/state.h"

/* Defines the fold_kernels name_folds, after DEFINE_TREE(name). */
#define DEFINE_FOLD(name, floats, ends)                                                            \
    DEFINE_FOLD_KERNEL(name##_fold, run_fold(name##_plain, floats, false, b))                      \
    DEFINE_FOLD_KERNEL(name##_loop, run_fold(name##_plain, floats, true, b))                       \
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

/* A real zero counts as large, since subtracting 1 wraps its bits. If the zero came from an
 * underflow, the CPU has flagged that. */
INLINE vec size_of_state(variant v, state s) {
    return v.rule->is_complex ? magnitude(s.part[0]) + magnitude(s.part[1])
                              : magnitude((vec)((uvec)s.part[0] - 1));
}

INLINE void include(variant v, partial *p, state s) {
    p->total = combine(v, p->total, s);
    p->least = roughly_lesser(size_of_state(v, p->total), p->least);
}

/* Unless `may_have_lost`, both partials are known to have stayed in range. */
INLINE partial joined(variant v, partial a, partial b, bool may_have_lost) {
    state total = combine(v, a.total, b.total);
    vec size = size_of_state(v, total);
    return (partial){total,
                     may_have_lost ? roughly_lesser(size, roughly_lesser(a.least, b.least)) : size};
}

/* A total that may have lost digits to an underflow becomes NaN. Like all else in a fold, this
 * flags no fault for a NaN. */
INLINE state checked(variant v, partial p, mask *any_lost) {
    if (v.rule->is_wild_when_small) {
        mask lost = ((ivec)p.least < bits_of(0x1p-1000)) & ~is_nan(p.total.part[0]);
        p.total.part[0] = (vec)((mask)p.total.part[0] | lost);
        *any_lost |= lost;
    }
    return p.total;
}

INLINE state identity_state(const fold_block *b) { return (state){{splat(b->identity)}}; }

INLINE state read_elements(variant v, const fold_block *b, ptrdiff_t stretch, ptrdiff_t item) {
    if (!b->reads_pairs)
        return read_source(v, b->source, stretch, item);
    const char *first = b->source->data + stretch * b->source->stride + item * size_of(FORMAT_C128);
    vec low = load_bytes(first), high = load_bytes(first + sizeof low);
    return (state){
        {SHUFFLE(low, high, 2 * lane_numbers()), SHUFFLE(low, high, 2 * lane_numbers() + 1)}};
}

INLINE void fold_row(variant v, fold_block *b, ptrdiff_t line, mask *any_lost) {
    ptrdiff_t count = b->slice.count, at = count < FOLD_WIDTH ? 0 : FOLD_WIDTH;
    partial partials[FOLD_VECTORS];
    prefetch_next(&b->ahead, FOLD_WIDTH / PREFETCH_ITEMS);
    UNROLLED (i, FOLD_VECTORS) {
        partials[i] = start_partial(at ? read_elements(v, b, line, i * LANES) : identity_state(b));
    }
    for (; at + FOLD_WIDTH <= count; at += FOLD_WIDTH) {
        prefetch_next(&b->ahead, FOLD_WIDTH / PREFETCH_ITEMS);
        UNROLLED (i, FOLD_VECTORS) {
            include(v, &partials[i], read_elements(v, b, line, at + i * LANES));
        }
    }
    UNROLLED (i, FOLD_VECTORS) {
        if (at + i * LANES >= count)
            break;
        partial with = partials[i];
        include(v, &with, read_elements(v, b, line, at + i * LANES));
        mask real = first_lanes(count - at - i * LANES);
        partials[i].total = choose_state(real, with.total, partials[i].total, v.parts);
        partials[i].least = choose(real, with.least, partials[i].least);
    }
    UNROLLED (step, 4) {
        int apart = FOLD_WIDTH / 2 >> step;
        UNROLLED (i, apart / LANES) {
            partials[i] = joined(v, partials[i], partials[i + apart / LANES], true);
        }
        if (apart < LANES) {
            ivec across = lane_numbers() ^ apart;
            partial other = {permute_state(partials[0].total, across, v.parts),
                             permute(partials[0].least, across)};
            partials[0] = joined(v, partials[0], other, true);
        }
    }
    include(v, &partials[0], load_state(b->totals, line, v.parts, true));
    store_state(b->totals, line, v.parts, true, checked(v, partials[0], any_lost));
}

INLINE void fold_columns(variant v, fold_block *b, ptrdiff_t line, state total, mask *any_lost) {
    partial p = start_partial(total);
    /* Not even four float32 have a product too small for float64. */
    const int first_lossy_level = v.reads_floats ? OCTET_LEVELS : 1;
    ptrdiff_t at = 0;
    for (; at + OCTET <= b->slice.count; at += OCTET) {
        prefetch_next(&b->ahead, LANES);
        /* In pairs, so that no step waits long for the one before. */
        partial octet[OCTET];
        UNROLLED (i, OCTET) {
            octet[i] = start_partial(read_elements(v, b, at + i, line));
        }
        UNROLLED (level, OCTET_LEVELS)
            UNROLLED (i, OCTET / 2 >> level) {
                octet[i] = joined(v, octet[2 * i], octet[2 * i + 1], level >= first_lossy_level);
            }
        p = joined(v, p, octet[0], true);
    }
    for (; at < b->slice.count; at++)
        include(v, &p, read_elements(v, b, at, line));
    store_state(b->totals, line, v.parts, false, checked(v, p, any_lost));
}

/* Less than an octet is too little work for one turn of a loop, so this takes several vectors. */
INLINE void fold_short_columns(variant v, fold_block *b, ptrdiff_t line, mask *any_lost) {
    partial p[SHORT_VECTORS];
    UNROLLED (i, SHORT_VECTORS) {
        p[i] = start_partial(load_state(b->totals, line + i * LANES, v.parts, false));
    }
    for (ptrdiff_t at = 0; at < b->slice.count; at++)
        UNROLLED (i, SHORT_VECTORS) {
            include(v, &p[i], read_elements(v, b, at, line + i * LANES));
        }
    UNROLLED (i, SHORT_VECTORS) {
        store_state(b->totals, line + i * LANES, v.parts, false, checked(v, p[i], any_lost));
    }
}

/* In the plain loop every lane holds a real step or the identity, so any fault that the CPU flags
 * is real. */
INLINE void loop_columns(variant v, fold_block *b, ptrdiff_t line, state before) {
    mask wanted = is_set(load(b->redo + line)) & first_lanes(b->slice.lines - line);
    state total = choose_state(wanted, before, identity_state(b), v.parts);
    for (ptrdiff_t at = 0; any(wanted) && at < b->slice.count; at++) {
        if (at % OCTET == 0)
            prefetch_next(&b->ahead, LANES);
        state s = read_elements(v, b, at, line);
        total = combine(v, total, choose_state(wanted, s, identity_state(b), v.parts));
    }
    store_state(b->totals, line, v.parts, false, choose_state(wanted, total, before, v.parts));
}

/* Once a real product is zero or infinite, it can only change its sign or become NaN. Any order
 * then gives the same total, so this uses vectors. */
INLINE state after_an_end(variant v, const fold_block *b, ptrdiff_t line, ptrdiff_t *at,
                          state total) {
    state lanes = one_part(magnitude(total.part[0])), more = lanes;
    for (; *at + 2 * LANES <= b->slice.count; *at += 2 * LANES) {
        lanes = combine(v, lanes, read_elements(v, b, line, *at));
        more = combine(v, more, read_elements(v, b, line, *at + LANES));
    }
    lanes = combine(v, lanes, more);
    for (int lane = 0; lane < LANES; lane++)
        total = combine(v, total, one_part(splat(lanes.part[0][lane])));
    return total;
}

INLINE void loop_row(variant v, fold_block *b, ptrdiff_t line) {
    state total = load_state(b->totals, line, v.parts, true);
    ptrdiff_t at = 0;
    word size = magnitude(total.part[0])[0];
    if (v.rule->is_wild_when_small && !v.rule->is_complex && (size == 0 || size == INFINITY))
        total = after_an_end(v, b, line, &at, total);
    for (; at < b->slice.count; at++) {
        if (at % OCTET == 0 && any(is_nan(total.part[0]) & is_nan(total.part[v.parts - 1])))
            break;
        state s = {0};
        UNROLLED (p, v.parts) {
            s.part[p] = splat(((const word *)(b->source[p].data + line * b->source[p].stride))[at]);
        }
        total = combine(v, total, s);
    }
    store_state(b->totals, line, v.parts, true, total);
}

INLINE bool run_variant(variant v, bool is_loop, bool reads_pairs, const fold_block *given) {
    fold_block b = *given;
    b.reads_pairs = reads_pairs; /* now a constant */
    mask lost = {0};
    if (b.slice.by_rows) {
        for (ptrdiff_t line = 0; line < b.slice.lines; line++) {
            if (!is_loop)
                fold_row(v, &b, line, &lost);
            else if (!v.reads_floats && bits_of(b.redo[line]))
                loop_row(v, &b, line);
        }
        return any(lost);
    }
    ptrdiff_t last = last_vector(b.slice.lines);
    state last_total = load_state(b.totals, last, v.parts, false);
    ptrdiff_t line = 0;
    if (!is_loop && b.slice.count < OCTET)
        for (; line + SHORT_VECTORS * LANES <= last; line += SHORT_VECTORS * LANES)
            fold_short_columns(v, &b, line, &lost);
    for (; line < b.slice.lines; line += LANES) {
        state total = line < last ? load_state(b.totals, line, v.parts, false) : last_total;
        if (is_loop)
            loop_columns(v, &b, smaller(line, last), total);
        else
            fold_columns(v, &b, smaller(line, last), total, &lost);
    }
    return any(lost);
}

INLINE bool run_fold(variant v, bool takes_floats, bool is_loop, const fold_block *b) {
    if (is_loop && !v.rule->tame)
        return false;
    if (v.rule->is_complex && !is_loop && b->reads_pairs)
        return run_variant(v, false, true, b);
    return takes_floats && b->reads_floats ? run_variant(reading_floats(v), is_loop, false, b)
                                           : run_variant(v, is_loop, false, b);
}
