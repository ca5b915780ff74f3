/* The fast path: a block's scan within its tile, and then the carry.
 *
 * A block of columns is dense, so the last vector of a row may reach into the next row. That
 * vector goes first, and the right values then overwrite what it spilled. */
#pragma once

#include "scan/network.h"

INLINE ptrdiff_t last_vector(ptrdiff_t lines) { return (lines - 1) & -LANES; }

INLINE planes pending_planes(operation op, const cursor *c, int level) {
    return planes_from(c->pending, level * (op.parts + 1));
}

INLINE network resume_network(operation op, const cursor *c, ptrdiff_t line, ptrdiff_t offset,
                              bool by_rows) {
    network net = {0};
    if (offset >= GROUP)
        net.running = load_state(c->running, line, width_of(op), by_rows);
    if (offset & (GROUP - 1)) {
        UNROLL
        for (int level = 0; level < GROUP_LEVELS; level++)
            net.pending[level] =
                load_state(pending_planes(op, c, level), line, width_of(op), by_rows);
    }
    return net;
}

INLINE void suspend_network(operation op, const cursor *c, ptrdiff_t line, ptrdiff_t offset,
                            bool by_rows, const network *net) {
    store_state(c->running, line, width_of(op), by_rows, net->running);
    if (offset & (GROUP - 1)) {
        UNROLL
        for (int level = 0; level < GROUP_LEVELS; level++)
            store_state(pending_planes(op, c, level), line, width_of(op), by_rows,
                        net->pending[level]);
    }
}

INLINE mask scan_element(operation op, const block *b, network *net, ptrdiff_t at, int phase,
                         ptrdiff_t offset, bool by_rows) {
    state s = take_element(op, net, load_element(op, b->x, at, by_rows), phase, offset);
    store_state(b->local, at, width_of(op), by_rows, s);
    return is_tame(op, s);
}

INLINE mask scan_group(operation op, const block *b, network *net, ptrdiff_t at, ptrdiff_t step,
                       ptrdiff_t offset, bool by_rows) {
    mask tame = ~(mask){0};
    if (by_rows) {
        state group[GROUP_VECTORS];
        UNROLL
        for (int v = 0; v < GROUP_VECTORS; v++)
            group[v] = load_element(op, b->x, at + v * LANES, false);
        take_group(op, net, group, offset);
        UNROLL
        for (int v = 0; v < GROUP_VECTORS; v++) {
            store_state(b->local, at + v * LANES, width_of(op), false, group[v]);
            tame &= is_tame(op, group[v]);
        }
    } else {
        UNROLL
        for (int phase = 0; phase < GROUP; phase++)
            tame &= scan_element(op, b, net, at + phase * step, phase, offset, false);
    }
    return tame;
}

/* Scans one row, or a vector of columns. */
INLINE mask scan_lines(operation op, const block *b, const cursor *c, ptrdiff_t line,
                       bool by_rows) {
    ptrdiff_t step = by_rows ? 1 : b->window.lines, at = by_rows ? line * b->window.count : line;
    ptrdiff_t offset = b->position & (TILE - 1), end = offset + b->window.count;
    network net = resume_network(op, c, line, offset, by_rows);
    mask tame = ~(mask){0};
    for (; offset & (GROUP - 1) && offset < end; offset++, at += step)
        tame &= scan_element(op, b, &net, at, offset & (GROUP - 1), offset, by_rows);
    if (offset + GROUP <= end) {
        network groups = {.running = net.running};
        for (; offset + GROUP <= end; offset += GROUP, at += GROUP * step)
            tame &= scan_group(op, b, &groups, at, step, offset, by_rows);
        net = (network){.running = groups.running};
    }
    for (; offset < end; offset++, at += step)
        tame &= scan_element(op, b, &net, at, offset & (GROUP - 1), offset, by_rows);
    if (b->continues)
        suspend_network(op, c, line, offset, by_rows, &net);
    return tame;
}

INLINE bool scan_local(operation op, const block *given, const cursor *c) {
    const block b = *given;
    mask wild = {0};
    if (b.window.by_rows) {
        for (ptrdiff_t line = 0; line < b.window.lines; line++)
            wild |= ~scan_lines(op, &b, c, line, true);
    } else {
        for (ptrdiff_t line = last_vector(b.window.lines); line >= 0; line -= LANES)
            wild |= ~scan_lines(op, &b, c, line, false) & first_lanes(b.window.lines - line);
    }
    return !any(wild);
}

INLINE void add_carry_along(operation op, const block *b, state carry, ptrdiff_t at, ptrdiff_t end,
                            ptrdiff_t step) {
    _Pragma("GCC unroll 2") for (; at < end; at += step) {
        state local = load_state(b->local, at, width_of(op), false);
        store_state(b->y, at, op.kept, false, join(op, carry, local));
    }
}

INLINE void add_carry(operation op, const block *given, const cursor *c) {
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
