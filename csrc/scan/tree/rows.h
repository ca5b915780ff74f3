/* The scan within a tile, with vectors along each line. */
#pragma once

#include "base/integer.h"
#include "scan/tree/bounds.h"
#include "scan/tree/ends.h"
#include "scan/tree/network.h"

INLINE void read_row(operation op, const block *b, ptrdiff_t line, ptrdiff_t position, state row[],
                     int vectors) {
    UNROLLED (v, vectors) {
        row[v] = read_source(op, b->source, line, position + v * LANES);
    }
}

INLINE lane_cursor load_row_cursor(operation op, const block *b, const cursor *c, ptrdiff_t line) {
    return (lane_cursor){load_running(op, c->running, line, true, b->position % TILE == 0),
                         load_state(c->carry, line, op.parts, true), c->has_carry};
}

/* Reads whole groups of a row from `position`. Returns a bit for each reset among them. */
INLINE uint64_t read_groups(operation op, block *b, ptrdiff_t line, ptrdiff_t position, state row[],
                            int vectors) {
    prefetch_next(&b->ahead, (vectors + GROUP_VECTORS - 1) / GROUP_VECTORS);
    if (op.parts == 1 && b->reads_reversed)
        read_row(reading_reversed(op), b, line, position, row, vectors);
    else
        read_row(op, b, line, position, row, vectors);
    const char *resets = b->resets + line * b->slice.count + position;
    return op.segmented ? nonzero_bytes(resets, divide_up(vectors, GROUP_VECTORS)) : 0;
}

/* Sends their local values on, of which the first `real` count. */
INLINE void end_groups(operation op, block *b, bounds *seen, lane_cursor *c, ptrdiff_t line,
                       ptrdiff_t position, state row[], int vectors, ptrdiff_t real) {
    UNROLLED (v, vectors) {
        if (real < vectors * LANES)
            widen_bounds(
                op, seen,
                choose_state(first_lanes(real - v * LANES), row[v], repeated(op, 1), op.parts));
        else if (needs_check(op, v, vectors))
            widen_bounds(op, seen, row[v]);
    }
    sink_locals(op, &b->sink, c, line * b->sink.run_step + position, LANES, row, vectors);
}

/* Scans one group, or as much of it as `vectors` hold. */
INLINE void scan_group(operation op, block *b, bounds *seen, lane_cursor *c, ptrdiff_t line,
                       ptrdiff_t position, int vectors, ptrdiff_t real, bool first_group) {
    state row[GROUP_VECTORS];
    uint64_t resets = read_groups(op, b, line, position, row, vectors);
    take_groups(op, &c->running, row, resets, vectors, first_group);
    end_groups(op, b, seen, c, line, position, row, vectors, real);
}

INLINE void scan_integer_row(operation op, block *b, lane_cursor *c, ptrdiff_t line, ptrdiff_t at) {
    const char *from = b->source[0].data + line * b->source[0].run_stride;
    integer_word *to = (integer_word *)b->sink.to.data + line * b->sink.run_step;
    uint64_t running = bits_of(c->running.part[0][0]);
    for (; at < b->slice.count; at += GROUP) {
        prefetch_next(&b->ahead, 1);
        /* In pairs, which halves the chain of dependent steps. */
        UNROLL
        for (int i = 0; i < GROUP; i += 2) {
            uint64_t pair[2];
            memcpy(pair, from + (at + i) * sizeof(word), sizeof pair);
            to[at + i] = op.rule->combine_integers(running, pair[0]);
            to[at + i + 1] = running =
                op.rule->combine_integers(running, op.rule->combine_integers(pair[0], pair[1]));
        }
    }
    c->running.part[0] = splat(word_of(running));
}

INLINE void scan_short_rows(operation op, block *b, bounds *seen, const cursor *c, int vectors) {
    for (ptrdiff_t line = 0; line < b->slice.lines; line++) {
        lane_cursor row = load_row_cursor(op, b, c, line);
        scan_group(op, b, seen, &row, line, 0, vectors, b->slice.count, true);
    }
}

/* Takes as many groups at once as the registers hold, while so many are left. */
INLINE void scan_interleaved(operation op, block *b, bounds *seen, lane_cursor *c, ptrdiff_t line,
                             ptrdiff_t *at) {
    const int fitting = MAX_INTERLEAVED / op.parts;
    const int vectors = fitting > GROUP_VECTORS ? fitting : GROUP_VECTORS;
    for (; *at + vectors * LANES <= b->slice.count; *at += vectors * LANES) {
        state row[MAX_INTERLEAVED];
        uint64_t resets = read_groups(op, b, line, *at, row, vectors);
        mask allowed = ~(mask){0};
        UNROLLED (v, vectors) {
            if (op.rule->shortcut)
                allowed &= op.rule->allows_shortcut(c->running, row[v]);
        }
        /* A shortcut pays for its branch only over several groups. */
        bool may_skip = vectors > GROUP_VECTORS && !resets;
        if (may_skip && op.rule->shortcut && !any(~allowed))
            take_groups_without_resets(by_shortcut(op), &c->running, row, vectors);
        else if (may_skip && op.segmented)
            take_groups_without_resets(op, &c->running, row, vectors);
        else
            take_groups(op, &c->running, row, resets, vectors, false);
        end_groups(op, b, seen, c, line, *at, row, vectors, vectors * LANES);
    }
}

INLINE void scan_rows(operation op, block *b, bounds *seen, const cursor *c) {
    bool adds_carry = b->sink.form > LOCAL_VALUES && c->has_carry;
    bool may_be_scalar =
        op.rule->combine_integers && !op.segmented && !adds_carry && !b->reads_reversed;
    ptrdiff_t count = b->slice.count;
    bool starts_tile = b->position % TILE == 0;
    if (op.variants & INTERLEAVED && !op.segmented && starts_tile && count <= GROUP &&
        !b->continues) {
        if (count <= LANES)
            scan_short_rows(op, b, seen, c, 1);
        else
            scan_short_rows(op, b, seen, c, GROUP_VECTORS);
        return;
    }
    for (ptrdiff_t line = 0; line < b->slice.lines; line++) {
        lane_cursor row = load_row_cursor(op, b, c, line);
        for (ptrdiff_t at = 0; at < count;) {
            bool first_group = is_first_group(op, b, at);
            if (HAS_VARIANT(op.variants, INTERLEAVED, op.segmented) && !first_group &&
                !(may_be_scalar && op.rule->prefers_scalars))
                scan_interleaved(op, b, seen, &row, line, &at);
            if (may_be_scalar) {
                scan_integer_row(op, b, &row, line, at);
                break;
            }
            if (at < count)
                scan_group(op, b, seen, &row, line, at, GROUP_VECTORS, count - at, first_group);
            at += GROUP;
        }
        store_state(c->next_running, line, width_of(op), true, row.running);
    }
}
