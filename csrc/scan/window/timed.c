#include "scan/window/timed.h"

#include "scan/window/holistic.h"
#include "scan/window/lanes.h"

INLINE int64_t ordinal_in(const ruler *r, const piece *run, ptrdiff_t at) {
    return finite_ordinal_at(r, job_position(run, at));
}

/* The end of the pane that has a position, or `limit` if that comes first. */
static ptrdiff_t end_of_pane(const ruler *r, const piece *run, ptrdiff_t at, ptrdiff_t limit) {
    int64_t last = last_in_pane(r, ordinal_in(r, run, at));
    while (++at < limit && ordinal_in(r, run, at) <= last)
        ;
    return at;
}

ptrdiff_t start_of_window(const ruler *r, const piece *run, ptrdiff_t at) {
    int64_t earliest = earliest_with(r, ordinal_in(r, run, at));
    while (at && ordinal_in(r, run, at - 1) >= earliest)
        at--;
    return at;
}

/* Where the window of a position ends, or at least the position does. */
static ptrdiff_t end_of_window(const ruler *r, const piece *run, ptrdiff_t at) {
    int64_t latest = latest_with(r, ordinal_in(r, run, at));
    while (++at < run->length && r->is_centred && ordinal_in(r, run, at) <= latest)
        ;
    return at;
}

/* Finds the starts and the stops of the windows of [first, end), among `count` positions from
 * `lowest`. The other positions are the halo, and get no results. */
static void find_windows(stretch_buffers *t, ruler r, const piece *run, ptrdiff_t lowest,
                         ptrdiff_t first, ptrdiff_t end, ptrdiff_t count) {
    int64_t *restrict ordinals = t->ordinals, *restrict starts = t->starts,
                      *restrict stops = t->stops;
    for (ptrdiff_t at = 0; at < count; at++) {
        starts[at] = earliest_with(&r, ordinals[at] = ordinal_in(&r, run, lowest + at));
        stops[at] = at + !r.exclusive;
    }
    /* Another thread may have changed the times since they were checked. Forcing them into order
     * keeps every index inside the buffers. */
    for (ptrdiff_t at = 1; at < count; at++)
        if (__builtin_expect(ordinals[at] < ordinals[at - 1], 0))
            ordinals[at] = ordinals[at - 1], starts[at] = starts[at - 1];
    lanes()->count_below(starts + first, end - first, ordinals);
    for (ptrdiff_t at = first + 1, stop = first; r.exclusive && at < end; at++)
        stops[at] = stop = ordinals[at] == ordinals[at - 1] ? stop : at;
    for (ptrdiff_t at = first, stop = first; r.is_centred && at < end; stops[at++] = stop)
        for (int64_t latest = latest_with(&r, ordinals[at]);
             stop < count && ordinals[stop] <= latest;)
            stop++;
}

static void run_vectors(stretch_buffers *t, piece_buffers *io, const ruler *r, ptrdiff_t first,
                        ptrdiff_t end, ptrdiff_t lines) {
    const window_plan *plan = io->plan;
    timed_panes b = {.first = first, .ends = t->ends, .starts = t->starts, .stops = t->stops};
    for (ptrdiff_t at = first; at < end; t->ends[b.panes++] = at)
        for (int64_t last = last_in_pane(r, t->ordinals[at++]);
             at < end && t->ordinals[at] <= last;)
            at++;
    bool is_unsound = false;
    take_faults();
    /* The last vector goes first, since it may spill into the first lanes of the next position. */
    for (ptrdiff_t lane = (lines - 1) & -isa.lanes; lane >= 0; lane -= isa.lanes) {
        b.buffers = buffers_at(plan, t->inputs, t->outputs, lines, lane, t->scratch);
        is_unsound |= loops_for(plan->kernels, lines)->timed(&b);
    }
    note_outcome(io, is_unsound);
}

bool slide_timed(stretch_buffers *t, piece_buffers *io, piece *run, ptrdiff_t first,
                 ptrdiff_t end) {
    const window_plan *plan = io->plan;
    ruler r = ruler_of(plan->job, timeline_of(plan->job));
    run->shift = 0;
    first = first ? end_of_pane(&r, run, first - 1, end) : 0;
    for (ptrdiff_t next; first < end; first = next) {
        next = end_of_pane(&r, run, smaller(first + plan->stretch, end) - 1, run->length);
        run->end = end_of_window(&r, run, next - 1);
        ptrdiff_t lowest = start_of_window(&r, run, first), own = first - lowest,
                  count = run->end - lowest;
        if (!make_stretch_room(t, plan, count + LINE_SLACK))
            return false;
        find_windows(t, r, run, lowest, own, next - lowest, count);
        if (is_holistic(plan->kernels)) {
            line_windows w = {.count = next - first,
                              .length = count,
                              .own = own,
                              .starts = t->starts + own,
                              .stops = t->stops + own};
            slide_lines(t, io, run, lowest, count, w);
            continue;
        }
        /* The last vector reaches past the end. */
        read_piece(io, run, lowest, count + isa.lanes, t->inputs);
        run_vectors(t, io, &r, own, next - lowest, run->lines);
        write_piece(io, run, first, next - first, planes_at(t->outputs, own * run->lines));
    }
    return true;
}
