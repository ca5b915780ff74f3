/* The fast path: a block's scan within its tile, and then the carry.
 *
 * The last vector of a row, or the only one across fewer columns than it has lanes, may reach into
 * the next run of a dense buffer. Runs go in order, so whatever it spills there is overwritten. */
#pragma once

#include "scan/bounds.h"
#include "scan/network.h"
#include "simd/integer.h"

INLINE void prefetch_groups(operation op, block *b, int groups) {
    UNROLLED (input, op.parts / op.kept) {
        prefetch_next(&b->ahead[input], groups);
    }
}

INLINE bool has_fixed_gate(operation op, const block *b) {
    return op.parts == 2 && op.kept == 1 && b->has_fixed_gate;
}

INLINE state read_elements(operation op, const block *b, ptrdiff_t run, ptrdiff_t item) {
    if (has_fixed_gate(op, b))
        return (state){{read_part(op, b->source[0], run, item), splat(b->fixed_gate)}};
    return read_source(op, b->source, run, item);
}

INLINE void read_row(operation op, const block *b, ptrdiff_t line, ptrdiff_t position, state row[],
                     int vectors) {
    UNROLLED (v, vectors) {
        row[v] = read_elements(op, b, line, position + v * LANES);
    }
}

INLINE void store_rounded(operation op, const sink *s, ptrdiff_t at, state result) {
    float *floats = (float *)s->to.data;
    if (op.kept == 2)
        store_complex64(floats + 2 * at, result.part[0], result.part[1]);
    else
        store_floats(floats + at, result.part[0]);
}

/* What one row, or one vector of columns, needs of the cursor. */
typedef struct {
    state running, carry;
    bool has_carry;
} lane_cursor;

/* A tile's first group has no running value to join. With a neutral one, it is like any other. */
INLINE bool is_first_group(operation op, const block *b, ptrdiff_t at) {
    return !op.has_neutral && !at && b->position % TILE == 0;
}

INLINE state load_running(operation op, planes from, ptrdiff_t line, bool single,
                          bool starts_tile) {
    if (!op.has_neutral || !starts_tile)
        return load_state(from, line, width_of(op), single);
    state neutral = {0};
    UNROLLED (p, op.parts) {
        neutral.part[p] = splat(op.neutral.real);
    }
    return neutral;
}

INLINE lane_cursor load_row_cursor(operation op, const block *b, const cursor *c, ptrdiff_t line) {
    return (lane_cursor){load_running(op, c->running, line, true, b->position % TILE == 0),
                         load_state(c->carry, line, op.kept, true), c->has_carry};
}

/* Sends local values, `step` items apart, to the sink. It spoils them. */
INLINE void sink_locals(operation op, const sink *s, const lane_cursor *c, ptrdiff_t at,
                        ptrdiff_t step, state values[], int count) {
    if (s->form <= LOCAL_VALUES) {
        UNROLLED (v, count) {
            store_state(s->to, at + v * step, width_of(op), false, values[v]);
        }
        return;
    }
    if (c->has_carry) {
        UNROLLED (v, count) {
            values[v] = join(op, c->carry, values[v]);
        }
    }
    if (op.reads_floats && s->form == RESULT_FLOATS) {
        UNROLLED (v, count) {
            store_rounded(op, s, at + v * step, values[v]);
        }
    } else {
        UNROLLED (v, count) {
            store_state(s->to, at + v * step, op.kept, false, values[v]);
        }
    }
}

/* Whether the value at `index`, of `count` in a row, must be checked. */
INLINE bool needs_check(operation op, int index, int count) {
    return index == count - 1 || !op.stays_wild || op.segmented;
}

/* Scans whole groups of a row from `position`, of which the first `real` elements count. */
INLINE void scan_groups(operation op, block *b, bounds *seen, lane_cursor *c, ptrdiff_t line,
                        ptrdiff_t position, int vectors, ptrdiff_t real, bool first_group) {
    state row[MAX_INTERLEAVED];
    ptrdiff_t at = line * b->window.count + position;
    prefetch_groups(op, b, (vectors + GROUP_VECTORS - 1) / GROUP_VECTORS);
    uvec flags[MAX_INTERLEAVED] = {0};
    uint64_t any_flags = 0;
    mask allowed = ~(mask){0};
    if (op.kept == 1 && b->reads_reversed)
        read_row(reading_reversed(op), b, line, position, row, vectors);
    else
        read_row(op, b, line, position, row, vectors);
    UNROLLED (v, vectors) {
        if (op.segmented) {
            uint64_t eight;
            memcpy(&eight, b->resets + at + v / GROUP_VECTORS * GROUP, sizeof eight);
            any_flags |= eight;
            flags[v / GROUP_VECTORS] = (uvec){0} + eight;
        }
        if (op.shortcut)
            allowed &= op.allows_shortcut(c->running, row[v]);
    }
    if (first_group && b->starts_afresh)
        row[0] = as_carry(op, row[0], first_lanes(1));
    /* A shortcut pays for its branch only over several groups. */
    bool may_skip = vectors > GROUP_VECTORS && !any_flags;
    if (may_skip && op.shortcut && !any(~allowed)) {
        take_groups_without_resets(by_shortcut(op), &c->running, row, vectors);
    } else if (may_skip && op.segmented) {
        take_groups_without_resets(op, &c->running, row, vectors);
    } else {
        UNROLLED (v, op.segmented * vectors) {
            uvec own = flags[v / GROUP_VECTORS] & flags_between(phases_of(v), phases_of(v));
            row[v] = as_carry(op, row[v], ~same_bits(own, (uvec){0}));
        }
        take_groups(op, &c->running, row, flags, vectors, first_group);
    }
    UNROLLED (v, vectors) {
        if (real < vectors * LANES)
            widen_bounds(op, seen,
                         choose_state(first_lanes(real - v * LANES), row[v], ones(op), op.parts));
        else if (needs_check(op, v, vectors))
            widen_bounds(op, seen, row[v]);
    }
    sink_locals(op, &b->sink, c, line * b->sink.run_step + position, LANES, row, vectors);
}

INLINE void scan_integer_row(operation op, block *b, lane_cursor *c, ptrdiff_t line, ptrdiff_t at) {
    const char *from = b->source[0].data + line * b->source[0].run_stride;
    integer_word *to = (integer_word *)b->sink.to.data + line * b->sink.run_step;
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

INLINE void scan_short_rows(operation op, block *b, bounds *seen, const cursor *c, int vectors) {
    for (ptrdiff_t line = 0; line < b->window.lines; line++) {
        lane_cursor row = load_row_cursor(op, b, c, line);
        scan_groups(op, b, seen, &row, line, 0, vectors, b->window.count, true);
    }
}

/* Takes as many groups at once as the registers hold, while so many are left. */
INLINE void scan_interleaved(operation op, block *b, bounds *seen, lane_cursor *c, ptrdiff_t line,
                             ptrdiff_t *at) {
    const int fitting = MAX_INTERLEAVED / op.parts;
    const int vectors = fitting > GROUP_VECTORS ? fitting : GROUP_VECTORS;
    for (; *at + vectors * LANES <= b->window.count; *at += vectors * LANES)
        scan_groups(op, b, seen, c, line, *at, vectors, vectors * LANES, false);
}

INLINE void scan_rows(operation op, block *b, bounds *seen, const cursor *c) {
    bool adds_carry = b->sink.form > LOCAL_VALUES && c->has_carry;
    bool may_be_scalar = op.combine_integers && !op.segmented && !adds_carry && !b->reads_reversed;
    ptrdiff_t count = b->window.count;
    bool starts_tile = b->position % TILE == 0;
    if (!op.segmented && starts_tile && count <= GROUP && !b->continues) {
        if (count <= LANES)
            scan_short_rows(op, b, seen, c, 1);
        else
            scan_short_rows(op, b, seen, c, GROUP_VECTORS);
        return;
    }
    for (ptrdiff_t line = 0; line < b->window.lines; line++) {
        lane_cursor row = load_row_cursor(op, b, c, line);
        for (ptrdiff_t at = 0; at < count;) {
            bool first_group = is_first_group(op, b, at);
            /* In a loop of its own, the powers of a fixed gate are worked out only once. */
            if (!first_group && !op.segmented && has_fixed_gate(op, b))
                scan_interleaved(op, b, seen, &row, line, &at);
            else if (!first_group && !(may_be_scalar && op.prefers_scalars))
                scan_interleaved(op, b, seen, &row, line, &at);
            if (may_be_scalar) {
                scan_integer_row(op, b, &row, line, at);
                break;
            }
            if (at < count)
                scan_groups(op, b, seen, &row, line, at, GROUP_VECTORS, count - at, first_group);
            at += GROUP;
        }
        store_state(c->next_running, line, width_of(op), true, row.running);
    }
}

/* Scans the group at `position`, or its first `count` elements, in a vector of columns. */
INLINE void scan_column_group(operation op, block *b, bounds *seen, lane_cursor *c, ptrdiff_t line,
                              ptrdiff_t position, ptrdiff_t count, bool whole, bool first_group) {
    const int batch = whole ? GROUP / op.parts : 1;
    network net = {.running = c->running};
    state values[GROUP];
    prefetch_groups(op, b, LANES);
    UNROLLED (phase, GROUP) {
        if (phase == count)
            break;
        state s = read_elements(op, b, position + phase, line);
        if (op.segmented) {
            const char *flags = b->resets + (position + phase) * b->window.lines + line;
            s = with_reset(op, s, -load_integers(flags, 1, false) >> 63);
        }
        if (phase == 0 && first_group && b->starts_afresh)
            s = as_carry(op, s, ~(mask){0});
        s = values[phase % batch] = take_element(op, &net, s, phase, first_group);
        if (needs_check(op, phase, smaller(count, GROUP)))
            widen_bounds(op, seen, s);
        if (!op.only_totals && (phase + 1) % batch == 0)
            sink_locals(op, &b->sink, c, (position + phase + 1 - batch) * b->sink.run_step + line,
                        b->sink.run_step, values, batch);
    }
    c->running = net.running;
}

INLINE void scan_columns(operation op, block *b, bounds *seen, const cursor *c) {
    ptrdiff_t count = b->window.count, last = last_vector(b->window.lines);
    bool starts_tile = b->position % TILE == 0;
    planes saved = c->running;
    state running = load_running(op, saved, 0, false, starts_tile);
    /* One loop, across the columns and then on to the next group, costs little at any width. */
    for (ptrdiff_t at = 0, line = 0; at < count;) {
        ptrdiff_t next = smaller(line + LANES, last);
        lane_cursor columns = {running, load_state(c->carry, line, op.kept, false), c->has_carry};
        bool first_group = is_first_group(op, b, at);
        bool whole = !op.segmented && !first_group && at + GROUP <= count;
        if (whole && (op.stays_wild || !op.tame) && b->sink.form == TOTALS)
            scan_column_group(only_totals(op), b, seen, &columns, line, at, GROUP, true, false);
        else if (whole)
            scan_column_group(op, b, seen, &columns, line, at, GROUP, true, false);
        else
            scan_column_group(op, b, seen, &columns, line, at, count - at, false, first_group);
        if (line == last)
            at += GROUP, next = 0, saved = c->next_running;
        /* Read before the store, which may overlap it. */
        running = last ? load_running(op, saved, next, false, starts_tile && !at) : columns.running;
        store_state(c->next_running, line, width_of(op), false, columns.running);
        line = next;
    }
}

INLINE bool scan_whole_groups(operation op, const block *given, const cursor *given_cursor) {
    /* Copies can live in registers. */
    block b = *given;
    cursor c = *given_cursor;
    bounds seen = first_bounds(op);
    if (b.window.by_rows)
        scan_rows(op, &b, &seen, &c);
    else
        scan_columns(op, &b, &seen, &c);
    return !any(out_of_bounds(op, seen) & first_lanes(b.window.by_rows ? LANES : b.window.lines));
}

INLINE planes pending_planes(operation op, const cursor *c, int level) {
    return planes_from(c->pending, level * (op.parts + 1));
}

/* A stream may stop or resume inside a group, and then the whole network goes in the cursor.
 * The last vector of columns goes first here, so that the others overwrite what it spills. */
INLINE bool scan_part_of_group(operation op, const block *b, const cursor *c) {
    bool by_rows = b->window.by_rows;
    ptrdiff_t lines = b->window.lines, count = b->window.count, offset = b->position % TILE;
    mask wild = {0};
    for (ptrdiff_t line = by_rows ? lines - 1 : (lines - 1) & -LANES; line >= 0;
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
        return scan_whole_groups(reading_floats(op), b, c);
    return scan_variant(op, b, c);
}

/* Takes `count` vectors of local values, each `step` words and `sink_step` items further on. */
INLINE void carry_along(operation op, const block *b, state carry, ptrdiff_t from, ptrdiff_t step,
                        ptrdiff_t to, ptrdiff_t sink_step, ptrdiff_t count, bool rounds) {
    UNROLL_BY(4)
    for (ptrdiff_t i = 0; i < count; i++) {
        state result = join(op, carry, load_state(b->local, from + i * step, width_of(op), false));
        if (rounds)
            store_rounded(op, &b->sink, to + i * sink_step, result);
        else
            store_state(b->sink.to, to + i * sink_step, op.kept, false, result);
    }
}

INLINE void carry_variant(operation op, const block *given, const cursor *c, bool rounds) {
    const block b = *given;
    ptrdiff_t lines = b.window.lines, count = b.window.count;
    for (ptrdiff_t line = 0; b.window.by_rows && line < lines; line++)
        carry_along(op, &b, load_state(c->carry, line, op.kept, true), line * count, LANES,
                    line * b.sink.run_step, LANES, divide_up(count, LANES), rounds);
    for (ptrdiff_t done = 0; !b.window.by_rows && done < lines; done += LANES) {
        ptrdiff_t line = smaller(done, last_vector(lines));
        carry_along(op, &b, load_state(c->carry, line, op.kept, false), line, lines, line,
                    b.sink.run_step, count, rounds);
    }
}

INLINE void add_carry(operation op, const block *b, const cursor *c) {
    bool rounds = op.fuses_floats && b->sink.form == RESULT_FLOATS;
    if (b->segmented && rounds)
        carry_variant(with_segments(op, true), b, c, true);
    else if (b->segmented)
        carry_variant(with_segments(op, true), b, c, false);
    else if (rounds)
        carry_variant(op, b, c, true);
    else
        carry_variant(op, b, c, false);
}
