#include "scan/window/timed.h"

#include <stdlib.h>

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

static size_t lay_out(timed_buffers *t, const window_plan *plan) {
    arena a = {t->memory, 0};
    ptrdiff_t lanes = plan->width == 1 ? 1 : isa.lanes;
    t->inputs = take_planes(&a, INPUT_PLANES, t->room * plan->width, 0);
    t->outputs = take_planes(&a, OUTPUTS, t->room * plan->width, 0);
    t->suffixes = take_planes(&a, 1, (t->room + 1) * plan->kernels->words * lanes, 0).data;
    int64_t **lists[] = {&t->ordinals, &t->starts, &t->ends};
    for (int k = 0; k < 3; k++)
        *lists[k] = (int64_t *)take_planes(&a, 1, t->room, 0).data;
    return a.used * sizeof(word);
}

static bool make_room(timed_buffers *t, const window_plan *plan, ptrdiff_t positions) {
    if (positions <= t->room)
        return true;
    free(t->memory);
    *t = (timed_buffers){.room = positions + positions / 4};
    if (!(t->memory = malloc(lay_out(t, plan))))
        t->room = 0;
    lay_out(t, plan);
    return t->memory;
}

/* Finds the panes and the starts of the windows among `count` positions from `lowest`. Those before
 * `b->first` are the halo, and get no results. */
static void find_panes(timed_buffers *t, timed_panes *b, ruler r, const piece *run,
                       ptrdiff_t lowest, ptrdiff_t count) {
    int64_t *restrict ordinals = t->ordinals, *restrict starts = t->starts;
    ptrdiff_t first = b->first;
    for (ptrdiff_t at = 0; at < count; at++)
        starts[at] = earliest_with(&r, ordinals[at] = ordinal_in(&r, run, lowest + at));
    /* Another thread may have changed the times since they were checked. Forcing them into order
     * keeps every index inside the buffers. */
    for (ptrdiff_t at = 1; at < count; at++)
        if (__builtin_expect(ordinals[at] < ordinals[at - 1], 0))
            ordinals[at] = ordinals[at - 1], starts[at] = starts[at - 1];
    lanes()->count_below(starts + first, count - first, ordinals);
    for (ptrdiff_t at = first; at < count; t->ends[b->panes++] = at)
        for (int64_t last = last_in_pane(&r, ordinals[at++]); at < count && ordinals[at] <= last;)
            at++;
    b->ends = t->ends, b->starts = starts, b->ordinals = r.exclusive ? ordinals : NULL;
}

static void run_vectors(timed_buffers *t, piece_buffers *io, timed_panes b, ptrdiff_t lines) {
    const window_plan *plan = io->plan;
    bool is_unsound = false;
    take_faults();
    /* The last vector goes first, since it may spill into the first lanes of the next position. */
    for (ptrdiff_t lane = (lines - 1) & -isa.lanes; lane >= 0; lane -= isa.lanes) {
        b.buffers = buffers_at(plan, t->inputs, t->outputs, lines, lane, t->suffixes);
        is_unsound |= loops_for(plan->kernels, lines)->timed(&b);
    }
    note_outcome(io, is_unsound);
}

bool slide_timed(timed_buffers *t, piece_buffers *io, piece *run, ptrdiff_t first, ptrdiff_t end) {
    const window_plan *plan = io->plan;
    ruler r = ruler_of(plan->job, timeline_of(plan->job));
    run->shift = 0;
    for (first = first ? end_of_pane(&r, run, first - 1, end) : 0; first < end; first = run->end) {
        ptrdiff_t lowest = start_of_window(&r, run, first);
        run->end = end_of_pane(&r, run, smaller(first + plan->count, end) - 1, run->length);
        ptrdiff_t count = run->end - lowest;
        if (!make_room(t, plan, count + isa.lanes))
            return false;
        timed_panes b = {.first = first - lowest};
        find_panes(t, &b, r, run, lowest, count);
        /* The last vector reaches past the end. */
        read_piece(io, run, lowest, count + isa.lanes, t->inputs);
        run_vectors(t, io, b, run->lines);
        write_piece(io, run, first, run->end - first, planes_at(t->outputs, b.first * run->lines));
    }
    return true;
}
