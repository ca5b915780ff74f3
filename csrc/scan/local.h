/* The fast path: a block's scan within its tile, and then the carry.
 *
 * Buffers are dense, so the last vector of a run may reach into the next run. Whatever it spills
 * there is overwritten later: rows go in order, and columns start from that vector. */
#pragma once

#include "scan/network.h"
#include "simd/integer.h"

INLINE ptrdiff_t last_vector(ptrdiff_t lines) { return (lines - 1) & -LANES; }

INLINE void prefetch_groups(operation op, block *b, int groups) {
    UNROLLED (input, op.parts / op.kept) {
        prefetch_next(&b->ahead[input], groups);
    }
}

INLINE void store_result(operation op, const block *b, ptrdiff_t at, state result) {
    if (op.writes_floats && op.kept == 2)
        store_complex64(b->floats + 2 * at, result.part[0], result.part[1]);
    else if (op.writes_floats)
        store_floats(b->floats + at, result.part[0]);
    else
        store_state(b->y, at, op.kept, false, result);
}

/* What one row, or one vector of columns, needs of the cursor. */
typedef struct {
    state running, carry;
    bool has_carry;
} lane_cursor;

INLINE lane_cursor load_cursor(operation op, const cursor *c, ptrdiff_t line, bool single) {
    return (lane_cursor){load_state(c->running, line, width_of(op), single),
                         load_state(c->carry, line, op.kept, single), c->has_carry};
}

INLINE void store_local(operation op, const block *b, const lane_cursor *c, ptrdiff_t at,
                        state local) {
    if (op.writes_floats)
        store_result(op, b, at, c->has_carry ? join(op, c->carry, local) : local);
    else
        store_state(b->local, at, width_of(op), false, local);
}

/* Whether the value at `index`, of `count` in a row, must be checked. */
INLINE bool needs_check(operation op, int index, int count) {
    return index == count - 1 || !op.stays_wild || op.segmented;
}

/* Scans whole groups of a row from `position`, of which the first `real` elements count. */
INLINE mask scan_groups(operation op, block *b, lane_cursor *c, ptrdiff_t line, ptrdiff_t position,
                        int vectors, ptrdiff_t real, bool first_group) {
    state row[MAX_INTERLEAVED];
    ptrdiff_t at = line * b->window.count + position;
    prefetch_groups(op, b, (vectors + GROUP_VECTORS - 1) / GROUP_VECTORS);
    uvec flags[MAX_INTERLEAVED] = {0};
    uint64_t any_flags = 0;
    mask changes = {0};
    UNROLLED (v, vectors) {
        row[v] = read_source(op, b->source, line, position + v * LANES);
        if (op.segmented) {
            uint64_t eight;
            memcpy(&eight, b->resets + at + v / GROUP_VECTORS * GROUP, sizeof eight);
            any_flags |= eight;
            flags[v / GROUP_VECTORS] = (uvec){0} + eight;
        }
        if (op.absorbs)
            changes |= ~op.absorbs(c->running, row[v]);
    }
    if (first_group && b->starts_afresh)
        row[0] = as_carry(op, row[0], first_lanes(1));
    /* A shortcut pays for its branch only over several groups. */
    bool may_skip = vectors > GROUP_VECTORS && !any_flags;
    if (may_skip && op.absorbs && !any(changes)) {
        UNROLLED (v, vectors) {
            row[v] = c->running;
        }
    } else if (may_skip && op.segmented) {
        state running = c->running;
        take_groups(with_segments(op, false), &running, row, flags, vectors, false);
        UNROLLED (v, vectors) {
            row[v].part[op.parts] = c->running.part[op.parts];
        }
        UNROLLED (p, op.parts) {
            c->running.part[p] = running.part[p];
        }
    } else {
        UNROLLED (v, op.segmented * vectors) {
            uvec own = flags[v / GROUP_VECTORS] & flags_between(phases_of(v), phases_of(v));
            row[v] = as_carry(op, row[v], ~same_bits(own, (uvec){0}));
        }
        take_groups(op, &c->running, row, flags, vectors, first_group);
    }
    mask wild = {0};
    UNROLLED (v, vectors) {
        store_local(op, b, c, at + v * LANES, row[v]);
        if (real < vectors * LANES)
            wild |= ~is_tame(op, row[v]) & first_lanes(real - v * LANES);
        else if (needs_check(op, v, vectors))
            wild |= ~is_tame(op, row[v]);
    }
    return wild;
}

INLINE void scan_integer_row(operation op, block *b, lane_cursor *c, ptrdiff_t line, ptrdiff_t at) {
    const char *from = b->source[0].data + line * b->source[0].run_stride;
    integer_word *to = (integer_word *)b->local.data + line * b->window.count;
    uint64_t running = bits_of(c->running.part[0][0]);
    for (; at < b->window.count; at += GROUP) {
        prefetch_groups(op, b, 1);
        /* In pairs, which halves the chain of dependent steps. */
        UNROLL
        for (int i = 0; i < GROUP; i += 2) {
            uint64_t pair[2];
            memcpy(pair, from + (at + i) * sizeof(word), sizeof pair);
            to[at + i] = op.combine_integers(running, pair[0]);
            to[at + i + 1] = running =
                op.combine_integers(running, op.combine_integers(pair[0], pair[1]));
        }
    }
    c->running.part[0] = splat(word_of(running));
}

INLINE mask scan_short_rows(operation op, block *b, const cursor *c, int vectors) {
    mask wild = {0};
    for (ptrdiff_t line = 0; line < b->window.lines; line++) {
        lane_cursor row = load_cursor(op, c, line, true);
        wild |= scan_groups(op, b, &row, line, 0, vectors, b->window.count, true);
    }
    return wild;
}

INLINE mask scan_rows(operation op, block *b, const cursor *c) {
    /* As many groups at once as the registers hold. */
    const int fitting = MAX_INTERLEAVED / op.parts;
    const int vectors = fitting > GROUP_VECTORS ? fitting : GROUP_VECTORS;
    ptrdiff_t count = b->window.count;
    bool starts_tile = b->position % TILE == 0;
    mask wild = {0};
    if (!op.segmented && starts_tile && count <= GROUP && !b->continues)
        return count <= LANES ? scan_short_rows(op, b, c, 1)
                              : scan_short_rows(op, b, c, GROUP_VECTORS);
    for (ptrdiff_t line = 0; line < b->window.lines; line++) {
        lane_cursor row = load_cursor(op, c, line, true);
        for (ptrdiff_t at = 0; at < count;) {
            bool first_group = starts_tile && !at;
            if (op.combine_integers && !op.segmented && !first_group) {
                scan_integer_row(op, b, &row, line, at);
                break;
            }
            for (; !first_group && at + vectors * LANES <= count; at += vectors * LANES)
                wild |= scan_groups(op, b, &row, line, at, vectors, vectors * LANES, false);
            if (at < count)
                wild |= scan_groups(op, b, &row, line, at, GROUP_VECTORS, count - at, first_group);
            at += GROUP;
        }
        store_state(c->next_running, line, width_of(op), true, row.running);
    }
    return wild;
}

/* Scans the group at `position`, or its first `count` elements, in a vector of columns. */
INLINE mask scan_column_group(operation op, block *b, lane_cursor *c, ptrdiff_t line,
                              ptrdiff_t position, ptrdiff_t count, bool whole, bool first_group) {
    network net = {.running = c->running};
    mask wild = {0};
    prefetch_groups(op, b, LANES);
    UNROLLED (phase, GROUP) {
        if (phase == count)
            break;
        state s = read_source(op, b->source, position + phase, line);
        if (op.segmented)
            s = with_reset(
                op, s,
                -load_integers(b->resets + (position + phase) * b->window.lines + line, 1, false) >>
                    63);
        if (phase == 0 && first_group && b->starts_afresh)
            s = as_carry(op, s, ~(mask){0});
        s = take_element(op, &net, s, phase, first_group);
        store_local(op, b, c, (position + phase) * b->window.lines + line, s);
        if (!whole || needs_check(op, phase, GROUP))
            wild |= ~is_tame(op, s);
    }
    c->running = net.running;
    return wild;
}

INLINE mask scan_columns(operation op, block *b, const cursor *c) {
    ptrdiff_t lines = b->window.lines, count = b->window.count;
    bool starts_tile = b->position % TILE == 0;
    mask any_wild = {0};
    for (ptrdiff_t done = 0; done < lines; done += LANES) {
        ptrdiff_t line = lines % LANES ? (done ? done - LANES : last_vector(lines)) : done;
        lane_cursor columns = load_cursor(op, c, line, false);
        mask wild = {0};
        for (ptrdiff_t at = 0; at < count; at += GROUP) {
            bool first_group = starts_tile && !at;
            if (!op.segmented && !first_group && at + GROUP <= count)
                wild |= scan_column_group(op, b, &columns, line, at, GROUP, true, false);
            else
                wild |=
                    scan_column_group(op, b, &columns, line, at, count - at, false, first_group);
        }
        store_state(c->next_running, line, width_of(op), false, columns.running);
        any_wild |= wild & first_lanes(lines - line);
    }
    return any_wild;
}

INLINE bool scan_whole_groups(operation op, const block *given, const cursor *given_cursor) {
    /* Copies can live in registers. */
    block b = *given;
    cursor c = *given_cursor;
    return !any(b.window.by_rows ? scan_rows(op, &b, &c) : scan_columns(op, &b, &c));
}

INLINE planes pending_planes(operation op, const cursor *c, int level) {
    return planes_from(c->pending, level * (op.parts + 1));
}

/* A stream may stop or resume inside a group, and then the whole network goes in the cursor. */
INLINE bool scan_part_of_group(operation op, const block *b, const cursor *c) {
    bool by_rows = b->window.by_rows;
    ptrdiff_t lines = b->window.lines, count = b->window.count, offset = b->position % TILE;
    mask wild = {0};
    for (ptrdiff_t line = by_rows ? lines - 1 : last_vector(lines); line >= 0;
         line -= by_rows ? 1 : LANES) {
        network net = {.running = load_state(c->running, line, width_of(op), by_rows)};
        UNROLLED (level, GROUP_LEVELS)
            net.pending[level] =
                load_state(pending_planes(op, c, level), line, width_of(op), by_rows);
        for (ptrdiff_t i = 0; i < count; i++) {
            ptrdiff_t at = by_rows ? line * count + i : i * lines + line;
            state s = load_state(b->x, at, width_of(op), by_rows);
            if (op.segmented)
                s = with_reset(op, s, is_set(s.part[op.parts]));
            if (i == 0 && b->starts_afresh)
                s = as_carry(op, s, ~(mask){0});
            s = take_element(op, &net, s, offset % GROUP + i, offset < GROUP);
            store_state(b->local, at, width_of(op), by_rows, s);
            wild |= ~is_tame(op, s) & first_lanes(lines - line);
        }
        store_state(c->next_running, line, width_of(op), by_rows, net.running);
        UNROLLED (level, GROUP_LEVELS)
            store_state(pending_planes(op, c, level), line, width_of(op), by_rows,
                        net.pending[level]);
    }
    return !any(wild);
}

INLINE bool scan_variant(operation op, const block *b, const cursor *c) {
    return is_part_of_group(b) ? scan_part_of_group(op, b, c) : scan_whole_groups(op, b, c);
}

INLINE bool scan_local(operation op, const block *b, const cursor *c) {
    if (b->segmented && op.fuses_floats && b->reads_floats)
        return scan_whole_groups(reading_floats(with_segments(op, true)), b, c);
    if (b->segmented)
        return scan_variant(with_segments(op, true), b, c);
    if (op.fuses_floats && b->reads_floats)
        return b->floats ? scan_whole_groups(writing_floats(reading_floats(op)), b, c)
                         : scan_whole_groups(reading_floats(op), b, c);
    return scan_variant(op, b, c);
}

INLINE void add_carry_along(operation op, const block *b, state carry, ptrdiff_t at, ptrdiff_t end,
                            ptrdiff_t step) {
    UNROLL_BY(4)
    for (; at < end; at += step)
        store_result(op, b, at, join(op, carry, load_state(b->local, at, width_of(op), false)));
}

INLINE void carry_variant(operation op, const block *given, const cursor *c) {
    const block b = *given;
    ptrdiff_t lines = b.window.lines, count = b.window.count;
    if (b.window.by_rows) {
        for (ptrdiff_t line = 0; line < lines; line++)
            add_carry_along(op, &b, load_state(c->carry, line, op.kept, true), line * count,
                            (line + 1) * count, LANES);
    } else {
        for (ptrdiff_t line = last_vector(lines); line >= 0; line -= LANES)
            add_carry_along(op, &b, load_state(c->carry, line, op.kept, false), line, lines * count,
                            lines);
    }
}

INLINE void add_carry(operation op, const block *b, const cursor *c) {
    if (b->segmented)
        carry_variant(with_segments(op, true), b, c);
    else if (op.fuses_floats && b->floats)
        carry_variant(writing_floats(op), b, c);
    else
        carry_variant(op, b, c);
}
