/* A block's scan within its tile: the choice of kernel, and the slow one for part of an octet. */
#pragma once

#include "scan/tree/columns.h"
#include "scan/tree/rows.h"

INLINE bool scan_whole_octets(variant v, block *given, const frontier *given_frontier) {
    /* Copies can live in registers. */
    block b = *given;
    frontier f = *given_frontier;
    bounds seen = first_bounds(v);
    if (b.slice.by_rows)
        scan_rows(v, &b, &seen, &f);
    else
        scan_columns(v, &b, &seen, &f);
    given->ahead = b.ahead;
    return !any(out_of_bounds(v, seen) & first_lanes(b.slice.by_rows ? LANES : b.slice.lines));
}

INLINE planes pending_planes(variant v, const frontier *f, int level) {
    return planes_from(f->pending, level * (v.parts + 1));
}

/* A stream may stop or resume inside an octet, and then the whole network goes in the frontier.
 * The last vector of columns goes first here, so that the others overwrite what it spills. */
INLINE bool scan_part_of_octet(variant v, const block *b, const frontier *f) {
    bool by_rows = b->slice.by_rows;
    ptrdiff_t lines = b->slice.lines, count = b->slice.count, offset = b->position % TILE;
    mask wild = {0};
    for (ptrdiff_t line = by_rows ? lines - 1 : (lines - 1) & -LANES; line >= 0;
         line -= by_rows ? 1 : LANES) {
        network net = {.running = load_state(f->running, line, width_of(v), by_rows)};
        UNROLLED (level, OCTET_LEVELS)
            net.pending[level] =
                load_state(pending_planes(v, f, level), line, width_of(v), by_rows);
        for (ptrdiff_t i = 0; i < count; i++) {
            ptrdiff_t at = by_rows ? line * count + i : i * lines + line;
            state s = load_state(b->x, at, width_of(v), by_rows);
            if (v.segmented)
                s = with_reset(v, s, is_set(s.part[v.parts]));
            s = take_element(v, &net, s, offset % OCTET + i, offset < OCTET);
            store_state(b->local, at, width_of(v), by_rows, s);
            wild |= ~is_tame(v, s) & first_lanes(lines - line);
        }
        store_state(f->next_running, line, width_of(v), by_rows, net.running);
        UNROLLED (level, OCTET_LEVELS)
            store_state(pending_planes(v, f, level), line, width_of(v), by_rows,
                        net.pending[level]);
    }
    return !any(wild);
}

INLINE bool scan_any_part(variant v, const block *b, const frontier *f) {
    return b->segmented ? scan_part_of_octet(with_segments(v, true), b, f)
                        : scan_part_of_octet(v, b, f);
}

/* A macro, so that a variant which the operation lacks is dropped before it is inlined. */
#define SCAN_WHOLE_OCTETS(v, variants, segmented, b, f)                                            \
    (HAS_VARIANT(variants, FUSED, segmented) && b->reads_floats                                    \
         ? scan_whole_octets(reading_floats(with_segments(v, segmented)), b, f)                    \
         : scan_whole_octets(with_segments(v, segmented), b, f))
