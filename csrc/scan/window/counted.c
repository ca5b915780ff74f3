#include "scan/window/counted.h"

#include "array/passes.h"
#include "base/control.h"

INLINE void call_kernel(counted_buffers *c, counted_panes *b, planes inputs, planes outputs,
                        bool skims) {
    const window_plan *plan = c->io->plan;
    const window_loops *loops = loops_for(plan->kernels, busy_lanes(c));
    b->buffers = buffers_at(plan, inputs, outputs, busy_lanes(c), 0, c->suffixes);
    b->ahead = plan->prefetches ? c->ahead : NULL;
    take_faults();
    note_outcome(c->io, (skims ? loops->skim : loops->counted)(b));
}

/* Takes `b->count` positions from `at`, which are in `inputs`, to their results. */
INLINE void slide(counted_buffers *c, counted_panes *b, ptrdiff_t at, planes inputs) {
    planes outputs = place_for_results(c, at, b->count);
    aim_ahead(c, 2, SLOT_OUT, outputs.data == c->outputs.data ? at : at + b->count, b->count);
    call_kernel(c, b, inputs, outputs, false);
    store_lanes(c, at, b->count, outputs);
}

static void run_whole_panes(counted_buffers *c, ptrdiff_t length, bool has_older) {
    const window_plan *plan = c->io->plan;
    counted_panes b;
    b.size = plan->size, b.later = b.earlier = NULL;
    b.older = has_older ? load_lanes(c, -plan->size, plan->size, c->inputs[1]) : (planes){0};
    for (ptrdiff_t at = 0, turn = 0; at < length; at += plan->count, turn ^= 1) {
        b.count = smaller(plan->count, length - at);
        planes inputs = load_lanes(c, at, b.count, c->inputs[turn]);
        aim_ahead(c, 0, SLOT_X, at + b.count, b.count);
        aim_ahead(c, 1, SLOT_Y, at + b.count, b.count);
        slide(c, &b, at, inputs);
        b.older = planes_at(inputs, (b.count - plan->size) * busy_lanes(c));
    }
}

/* Takes a pane that is too long for the buffers, a part at a time. A first pass goes back through
 * the older pane, and saves the suffix after each part as a checkpoint. */
static void run_pane_in_parts(counted_buffers *c, ptrdiff_t first, ptrdiff_t length,
                              bool has_older) {
    const window_plan *plan = c->io->plan;
    ptrdiff_t last = (plan->size - 1) / plan->count, set = set_words(plan);
    counted_panes b = {.earlier = c->prefixes};
    call_kernel(c, &b, c->inputs[0], c->outputs, true); /* the prefixes of no elements */
    for (ptrdiff_t part = last; has_older && part > 0; part--) {
        b.size = smaller(plan->count, plan->size - part * plan->count);
        b.later = part < last ? c->checkpoints + part * set : NULL;
        b.earlier = c->checkpoints + (part - 1) * set;
        b.older = load_lanes(c, first + part * plan->count - plan->size, b.size, c->inputs[1]);
        aim_ahead(c, 0, SLOT_X, first + (part - 1) * plan->count - plan->size, plan->count);
        call_kernel(c, &b, c->inputs[0], c->outputs, true);
    }
    b.earlier = c->prefixes;
    for (ptrdiff_t part = 0, at = first; part <= last && at < length; part++, at += plan->count) {
        b.size = smaller(plan->count, plan->size - part * plan->count);
        b.count = smaller(b.size, length - at);
        b.later = has_older && part < last ? c->checkpoints + part * set : NULL;
        if (has_older)
            b.older = load_lanes(c, at - plan->size, b.size, c->inputs[1]);
        aim_ahead(c, 0, SLOT_X, at + b.count, b.count);
        aim_ahead(c, 1, SLOT_X, at + b.count - (has_older ? plan->size : 0), b.count);
        slide(c, &b, at, load_lanes(c, at, b.count, c->inputs[0]));
    }
}

static void run_pieces(counted_buffers *c) {
    const window_plan *plan = c->io->plan;
    ptrdiff_t length = 0;
    bool has_older = false;
    for (int lane = 0; lane < c->waiting; lane++) {
        length = larger(length, c->pieces[lane].end - c->pieces[lane].first);
        has_older |= c->pieces[lane].first > 0;
    }
    if (!plan->in_parts)
        run_whole_panes(c, length, has_older);
    for (ptrdiff_t at = 0; plan->in_parts && at < length; at += plan->size)
        run_pane_in_parts(c, at, length, has_older || at);
}

/* Pieces that would leave most lanes empty are quicker one by one, in the scalar kernel. */
static bool should_go_singly(const counted_buffers *c) {
    ptrdiff_t longest = 0, total = 0;
    for (int lane = 0; lane < c->waiting; lane++) {
        longest = larger(longest, c->pieces[lane].end - c->pieces[lane].first);
        total += c->pieces[lane].end - c->pieces[lane].first;
    }
    return total <= longest * (isa.lanes == 2 ? 1 : 2);
}

void finish_counted(counted_buffers *c) {
    int waiting = c->waiting;
    bool goes_singly = should_go_singly(c);
    c->goes_across = c->io->plan->goes_across || goes_singly;
    for (int turn = 0; turn < (goes_singly ? waiting : 1); turn++) {
        c->waiting = goes_singly ? 1 : waiting;
        if (turn)
            c->pieces[0] = c->pieces[turn];
        run_pieces(c);
    }
    c->waiting = 0;
}

/* Writes the result of no values, for the first element of an exclusive scan. */
static void write_nothing(counted_buffers *c, const piece *run) {
    const scan_job *job = c->io->plan->job;
    bool lacks = job->parameters[MIN_PERIODS] > 0;
    passes()->fill(plane(c->outputs, RESULTS),
                   lacks ? missing_result(job) : job->op->identity(job->type), run->lines);
    passes()->fill(plane(c->outputs, LACKS), word_of(lacks), run->lines);
    write_piece(c->io, run, -1, 1, c->outputs);
}

void add_counted(counted_buffers *c, piece *run, ptrdiff_t first, ptrdiff_t end) {
    const window_plan *plan = c->io->plan;
    /* Once every window holds the whole run, looking further ahead changes nothing. */
    bool is_whole = run->length + plan->shift <= plan->size;
    run->shift = is_whole ? smaller(plan->shift, run->length - 1) : plan->shift;
    for (first = first ? round_up(first, plan->strip) : 0; first < end; first += plan->strip) {
        run->first = first;
        run->end =
            first + plan->strip < run->length ? first + plan->strip : run->length + run->shift;
        if (run->shift < 0 && !first)
            write_nothing(c, run);
        c->pieces[c->waiting++] = *run;
        if (plan->goes_across || c->waiting == isa.lanes)
            finish_counted(c);
    }
}
