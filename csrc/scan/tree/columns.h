/* The scan within a tile, with a line in each lane. */
#pragma once

#include "base/integer.h"
#include "scan/tree/bounds.h"
#include "scan/tree/ends.h"
#include "scan/tree/network.h"

/* Scans the group at `position`, or its first `count` elements, in a vector of columns. */
INLINE void scan_column_group(operation op, block *b, bounds *seen, lane_cursor *c, ptrdiff_t line,
                              ptrdiff_t position, ptrdiff_t count, bool whole, bool first_group) {
    const int batch = whole ? GROUP / op.parts : 1;
    network net = {.running = c->running};
    state values[GROUP];
    prefetch_next(&b->ahead, LANES);
    UNROLLED (phase, GROUP) {
        if (phase == count)
            break;
        state s = read_source(op, b->source, position + phase, line);
        if (op.segmented) {
            const char *flags = b->resets + (position + phase) * b->slice.lines + line;
            s = with_reset(op, s, -load_integers(flags, 1, false) >> 63);
        }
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
    ptrdiff_t count = b->slice.count, last = last_vector(b->slice.lines);
    bool starts_tile = b->position % TILE == 0;
    planes saved = c->running;
    state running = load_running(op, saved, 0, false, starts_tile);
    /* One loop, across the columns and then on to the next group, costs little at any width. */
    for (ptrdiff_t at = 0, line = 0; at < count;) {
        ptrdiff_t next = smaller(line + LANES, last);
        lane_cursor columns = {running, load_state(c->carry, line, op.parts, false), c->has_carry};
        bool first_group = is_first_group(op, b, at);
        bool whole =
            op.variants & INTERLEAVED && !op.segmented && !first_group && at + GROUP <= count;
        if (whole && (stays_wild(op) || !op.rule->tame) && b->sink.form == TOTALS)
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
