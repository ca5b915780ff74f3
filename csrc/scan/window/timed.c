#include "scan/window/timed.h"

#include <stdlib.h>

#include "scan/times.h"
#include "scan/window/lanes.h"

typedef struct {
    timeline line;
    bool exclusive, reverse;
    uint64_t reach, period; /* for integers: the greatest age in a window, and a pane's span */
    word duration;
    word grid; /* a pane's span for floats: a power of two, whose multiples are exact */
} ruler;

INLINE uint64_t smaller_unsigned(uint64_t a, uint64_t b) { return a < b ? a : b; }

static ruler ruler_of(const scan_job *job) {
    const job_times *t = &job->times;
    ruler r = {timeline_of(job), job->exclusive, job->reverse, .duration = t->duration};
    r.period = t->age_below + (t->age_below < UINT64_MAX);
    r.reach = job->exclusive ? t->age_within : t->age_below;
    r.grid = r.line.is_real ? ldexp(1, ilogb(t->duration)) : 0;
    return r;
}

INLINE int64_t ordinal_in(const ruler *r, const piece *run, ptrdiff_t at) {
    return ordinal_at(&r->line, job_position(run, at));
}

/* The lowest ordinal in the window of `ordinal`. */
INLINE int64_t earliest_with(const ruler *r, int64_t ordinal) {
    if (!r->line.is_real)
        return (uint64_t)ordinal - smaller_unsigned(r->reach, (uint64_t)ordinal ^ INT64_MIN);
    /* The difference, and what its rounding has lost. */
    word time = real_of_ordinal(ordinal), edge = time - r->duration, taken = edge - time;
    word error = (time - (edge - taken)) - (r->duration + taken);
    return ordinal_of_real(edge) + (r->exclusive ? error > 0 : error >= 0);
}

static int64_t last_in_pane(const ruler *r, int64_t ordinal) {
    if (r->line.is_real) {
        word cuts = floor(real_of_ordinal(ordinal) / r->grid);
        return fabs(cuts) < 0x1p52 ? ordinal_of_real((cuts + 1) * r->grid) - 1 : ordinal;
    }
    uint64_t phase = ordinal >= 0 ? ordinal % r->period : r->period - 1 - ~ordinal % r->period;
    /* In reverse an ordinal is one less than the negated time. */
    phase = r->reverse && ++phase == r->period ? 0 : phase;
    return ordinal + smaller_unsigned(r->period - 1 - phase, (uint64_t)INT64_MAX - ordinal);
}

/* The end of the pane that has a position, or `limit` if that comes first. */
static ptrdiff_t end_of_pane(const ruler *r, const piece *run, ptrdiff_t at, ptrdiff_t limit) {
    int64_t last = last_in_pane(r, ordinal_in(r, run, at));
    while (++at < limit && ordinal_in(r, run, at) <= last)
        ;
    return at;
}

static ptrdiff_t start_of_window(const ruler *r, const piece *run, ptrdiff_t at) {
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
    ruler r = ruler_of(plan->job);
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

ptrdiff_t timed_tail(const window_plan *plan, const piece *run) {
    ruler r = ruler_of(plan->job);
    return start_of_window(&r, run, run->length - 1);
}
