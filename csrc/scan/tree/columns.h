/* The scan within a tile, with a line in each lane. */
#pragma once

#include "base/integer.h"
#include "scan/tree/bounds.h"
#include "scan/tree/ends.h"
#include "scan/tree/network.h"

/* Scans the octet at `position`, or its first `count` elements, in a vector of columns. */
INLINE void scan_column_octet(variant v, block *b, bounds *seen, lane_frontier *f, ptrdiff_t line,
                              ptrdiff_t position, ptrdiff_t count, bool whole, bool first_octet) {
    const int batch = whole ? OCTET / v.parts : 1;
    network net = {.running = f->running};
    state values[OCTET];
    prefetch_next(&b->ahead, LANES);
    UNROLLED (phase, OCTET) {
        if (phase == count)
            break;
        state s = read_source(v, b->source, position + phase, line);
        if (v.segmented) {
            const char *flags = b->resets + (position + phase) * b->slice.lines + line;
            s = with_reset(v, s, -load_integers(flags, 1, false) >> 63);
        }
        s = values[phase % batch] = take_element(v, &net, s, phase, first_octet);
        if (needs_check(v, phase, smaller(count, OCTET)))
            widen_bounds(v, seen, s);
        if (!v.only_totals && (phase + 1) % batch == 0)
            sink_locals(v, &b->sink, f, (position + phase + 1 - batch) * b->sink.step + line,
                        b->sink.step, values, batch);
    }
    f->running = net.running;
}

INLINE void scan_columns(variant v, block *b, bounds *seen, const frontier *f) {
    ptrdiff_t count = b->slice.count, last = last_vector(b->slice.lines);
    bool starts_tile = b->position % TILE == 0;
    planes saved = f->running;
    state running = load_running(v, saved, 0, false, starts_tile);
    /* One loop, across the columns and then on to the next octet, costs little at any width. */
    for (ptrdiff_t at = 0, line = 0; at < count;) {
        ptrdiff_t next = smaller(line + LANES, last);
        lane_frontier columns = {running, load_state(f->carry, line, v.parts, false), f->has_carry};
        bool first_octet = is_first_octet(v, b, at);
        bool whole =
            v.variants & INTERLEAVED && !v.segmented && !first_octet && at + OCTET <= count;
        if (whole && (stays_wild(v) || !v.rule->tame) && b->sink.form == TOTALS)
            scan_column_octet(only_totals(v), b, seen, &columns, line, at, OCTET, true, false);
        else if (whole)
            scan_column_octet(v, b, seen, &columns, line, at, OCTET, true, false);
        else
            scan_column_octet(v, b, seen, &columns, line, at, count - at, false, first_octet);
        if (line == last)
            at += OCTET, next = 0, saved = f->next_running;
        /* Read before the store, which may overlap it. */
        running = last ? load_running(v, saved, next, false, starts_tile && !at) : columns.running;
        store_state(f->next_running, line, width_of(v), false, columns.running);
        line = next;
    }
}
