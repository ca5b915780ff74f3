#include "scan/window/counted.h"

#include "array/passes.h"
#include "base/control.h"

/* Calls a kernel for each vector of lanes. The last vector goes first, since it may spill into the
 * first lanes of the next position. */
INLINE void run_vectors(counted_buffers *c, const counted_panes *b, planes inputs, bool skims) {
    const window_plan *plan = c->io->plan;
    ptrdiff_t pitch = busy_lanes(c), words = plan->kernels->words;
    bool is_unsound = false;
    const window_loops *loops = loops_for(plan->kernels, pitch);
    take_faults();
    for (ptrdiff_t lane = (pitch - 1) & -isa.lanes; lane >= 0; lane -= isa.lanes) {
        counted_panes one = {buffers_at(plan, inputs, c->outputs, pitch, lane, c->suffixes),
                             b->size,
                             b->count,
                             {b->older.data ? b->older.data + lane : NULL, b->older.pitch},
                             b->later ? b->later + lane * words : NULL,
                             b->earlier ? b->earlier + lane * words : NULL,
                             plan->prefetches ? c->ahead : NULL};
        is_unsound |= (skims ? loops->skim : loops->counted)(&one);
    }
    note_outcome(c->io, is_unsound);
}

static void run_whole_panes(counted_buffers *c, ptrdiff_t length, bool has_older) {
    const window_plan *plan = c->io->plan;
    counted_panes b = {.size = plan->size};
    if (has_older)
        load_lanes(c, -plan->size, plan->size, b.older = c->inputs[1]);
    for (ptrdiff_t at = 0, turn = 0; at < length; at += plan->count, turn ^= 1) {
        b.count = smaller(plan->count, length - at);
        load_lanes(c, at, b.count, c->inputs[turn]);
        aim_ahead(c, 0, SLOT_X, at + b.count, b.count);
        aim_ahead(c, 1, SLOT_Y, at + b.count, b.count);
        aim_ahead(c, 2, SLOT_OUT, at, b.count);
        run_vectors(c, &b, c->inputs[turn], false);
        store_lanes(c, at, b.count);
        b.older = planes_at(c->inputs[turn], (plan->count - plan->size) * busy_lanes(c));
    }
}

/* Takes a pane that is too long for the buffers, a part at a time. A first pass goes back through
 * the older pane, and saves the suffix after each part as a checkpoint. */
static void run_pane_in_parts(counted_buffers *c, ptrdiff_t first, ptrdiff_t length,
                              bool has_older) {
    const window_plan *plan = c->io->plan;
    ptrdiff_t last = (plan->size - 1) / plan->count, set = set_words(plan);
    counted_panes b = {.earlier = c->prefixes};
    run_vectors(c, &b, c->inputs[0], true); /* the prefixes of no elements */
    b.older = has_older ? c->inputs[1] : (planes){0};
    for (ptrdiff_t part = last; has_older && part > 0; part--) {
        b.size = smaller(plan->count, plan->size - part * plan->count);
        b.later = part < last ? c->checkpoints + part * set : NULL;
        b.earlier = c->checkpoints + (part - 1) * set;
        load_lanes(c, first + part * plan->count - plan->size, b.size, b.older);
        aim_ahead(c, 0, SLOT_X, first + (part - 1) * plan->count - plan->size, plan->count);
        run_vectors(c, &b, c->inputs[0], true);
    }
    b.earlier = c->prefixes;
    for (ptrdiff_t part = 0, at = first; part <= last && at < length; part++, at += plan->count) {
        b.size = smaller(plan->count, plan->size - part * plan->count);
        b.count = smaller(b.size, length - at);
        b.later = has_older && part < last ? c->checkpoints + part * set : NULL;
        if (has_older)
            load_lanes(c, at - plan->size, b.size, b.older);
        load_lanes(c, at, b.count, c->inputs[0]);
        aim_ahead(c, 0, SLOT_X, at + b.count, b.count);
        aim_ahead(c, 1, SLOT_X, at + b.count - (has_older ? plan->size : 0), b.count);
        aim_ahead(c, 2, SLOT_OUT, at, b.count);
        run_vectors(c, &b, c->inputs[0], false);
        store_lanes(c, at, b.count);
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

void finish_counted(counted_buffers *c) {
    int waiting = c->waiting;
    /* Pieces that would leave most lanes empty are quicker one by one, in the scalar kernel. */
    bool goes_singly = 3 * waiting < isa.lanes;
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
