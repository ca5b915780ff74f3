/* A block's scan within its tile: the choice of kernel, and the slow one for part of a group. */
#pragma once

#include "scan/tree/columns.h"
#include "scan/tree/rows.h"

INLINE bool scan_whole_groups(operation op, const block *given, const cursor *given_cursor) {
    /* Copies can live in registers. */
    block b = *given;
    cursor c = *given_cursor;
    bounds seen = first_bounds(op);
    if (b.slice.by_rows)
        scan_rows(op, &b, &seen, &c);
    else
        scan_columns(op, &b, &seen, &c);
    return !any(out_of_bounds(op, seen) & first_lanes(b.slice.by_rows ? LANES : b.slice.lines));
}

INLINE planes pending_planes(operation op, const cursor *c, int level) {
    return planes_from(c->pending, level * (op.parts + 1));
}

/* A stream may stop or resume inside a group, and then the whole network goes in the cursor.
 * The last vector of columns goes first here, so that the others overwrite what it spills. */
INLINE bool scan_part_of_group(operation op, const block *b, const cursor *c) {
    bool by_rows = b->slice.by_rows;
    ptrdiff_t lines = b->slice.lines, count = b->slice.count, offset = b->position % TILE;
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

INLINE bool scan_any_part(operation op, const block *b, const cursor *c) {
    return b->segmented ? scan_part_of_group(with_segments(op, true), b, c)
                        : scan_part_of_group(op, b, c);
}

/* A macro, so that a variant which the operation lacks is dropped before it is inlined. */
#define SCAN_WHOLE_GROUPS(op, variants, segmented, b, c)                                           \
    (HAS_VARIANT(variants, FUSED, segmented) && b->reads_floats                                    \
         ? scan_whole_groups(reading_floats(with_segments(op, segmented)), b, c)                   \
         : scan_whole_groups(with_segments(op, segmented), b, c))
