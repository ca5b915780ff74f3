/* Joins the carry to a backlog's local values, and takes them past the cache in the same pass. */
#pragma once

#include "base/non_temporal.h"
#include "scan/tree/state.h"

/* The words of a result. */
INLINE int shown_parts(variant v) { return v.rule->is_complex ? 2 : 1; }

INLINE void join_batch(variant v, const backlog *b, state row_carry, bool is_row, vec results[]) {
    UNROLLED (i, BACKLOG_BATCH / LANES) {
        state carry =
            is_row ? row_carry : load_state(b->carries, b->line + i * LANES, v.parts, false);
        state s = join(v, carry, load_state(b->local, i * LANES, width_of(v), false));
        UNROLLED (p, shown_parts(v)) {
            results[i * shown_parts(v) + p] = v.rule->result ? v.rule->result(s) : s.part[p];
        }
    }
}

INLINE vec low_halves(vec low, vec high) {
    return (vec)SHUFFLE((pair_vec)low, (pair_vec)high,
                        (pair_vec)(lane_numbers() * 0x400000004 + 0x200000000));
}

/* Vector `i` of a batch's items, if they are not float32. */
INLINE vec items_of(variant v, const vec results[], int i, bool narrows) {
    ivec pairs = lane_numbers() / 2 + (lane_numbers() & 1) * LANES + i % 2 * LANES / 2;
    return narrows              ? low_halves(results[2 * i], results[2 * i + 1])
           : v.rule->is_complex ? SHUFFLE(results[i & -2], results[i | 1], pairs)
                                : results[i];
}

/* With `direction` 1 or -1 the values are one row, and with 0 they may be columns. */
INLINE void write_batches(variant v, backlog *given, ptrdiff_t count, bool narrows, int direction) {
    const int size = shown_parts(v) * sizeof(word) >> narrows,
              stores = BACKLOG_BATCH * size / sizeof(vec);
    const bool reversed = direction < 0;
    backlog b = *given;
    state row_carry = load_state(b.carries, 0, v.parts, false);
    for (ptrdiff_t done = 0; done < count; done++) {
        vec results[BACKLOG_BATCH * MAX_PARTS / LANES];
        join_batch(v, &b, row_carry, direction, results);
        UNROLLED (i, stores) {
            char *to = b.to + (reversed ? -1 - i : i) * (ptrdiff_t)sizeof(vec);
            if (narrows && !v.rule->combine_integers) {
                nt_store_floats(to, results[2 * i], results[2 * i + 1], v.rule->is_complex,
                                reversed);
            } else {
                vec items = items_of(v, results, i, narrows);
                nt_store_vector(to, reversed ? reverse_items(items, size) : items);
            }
        }
        b.to += BACKLOG_BATCH * (reversed ? -size : size);
        b.local.data += BACKLOG_BATCH;
        if (!direction)
            b.line += b.line + b.shift < b.lines ? b.shift : b.shift - b.lines;
    }
    given->to = b.to, given->local = b.local, given->line = b.line, given->left -= count;
}

INLINE void write_either_way(variant v, backlog *b, ptrdiff_t count, bool narrows) {
    if (b->reversed)
        write_batches(v, b, count, narrows, -1);
    else if (narrows && !v.segmented && b->lines == 1)
        write_batches(v, b, count, narrows, 1);
    else
        write_batches(v, b, count, narrows, 0);
}

INLINE void write_either_size(variant v, backlog *b, ptrdiff_t count) {
    if (!v.rule->result && b->narrows)
        write_either_way(v, b, count, true);
    else
        write_either_way(v, b, count, false);
}

/* No carry reaches past a row's first reset, so from there on a neutral one serves, without flags.
 */
INLINE void drop_needless_flags(variant v, backlog *b) {
    if (!v.rule->has_neutral || b->lines > 1 || !bits_of(*plane(b->local, v.parts)))
        return;
    for (int i = 0; i < BACKLOG_BATCH; i += LANES)
        store_state(b->carries, i, v.parts, false, repeated(v, v.rule->neutral.real));
    b->segmented = false;
}

INLINE void write_backlog(variant v, backlog *b, ptrdiff_t count) {
    if (v.parts > shown_parts(v) && !v.rule->result)
        return;
    if (b->segmented)
        drop_needless_flags(v, b);
    if (b->segmented)
        write_either_size(with_segments(v, true), b, count);
    else
        write_either_size(v, b, count);
}
