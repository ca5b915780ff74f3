#include "scan/tree/finish.h"

#include <string.h>

#include "base/control.h"
#include "base/convert.h"
#include "base/move.h"
#include "scan/tree/load.h"

/* Moves the block's last results into the frontier. For an exclusive scan, it first copies the
 * frontier's earlier results in front of each line, and returns planes that start there. */
static planes exchange_last(worker *w) {
    const block *b = &w->block;
    const slice *s = &b->slice;
    ptrdiff_t step = position_step(s), apart = line_step(s);
    for (int p = 0; p < w->plan->kernels->parts; p++) {
        word *last = plane(w->frontier.last, p), *before = plane(b->y, p) - step;
        const word *final = plane(b->y, p) + (s->count - 1) * step;
        if (!s->by_rows) {
            if (b->exclusive)
                memcpy(before, last, s->lines * sizeof(word));
            memcpy(last, final, s->lines * sizeof(word));
            continue;
        }
        for (ptrdiff_t line = 0; line < s->lines; line++) {
            if (b->exclusive)
                before[line * apart] = last[line];
            last[line] = final[line * apart];
        }
    }
    return b->exclusive ? planes_at(b->y, -step) : b->y;
}

/* With nan="keep", a skipped element's result is NaN, or its own index. */
static void mark_gaps(worker *w, planes results) {
    ptrdiff_t size = slice_size(&w->block.slice);
    if (w->plan->kernels->is_indexed) {
        number_elements(w, (word *)w->staging, NULL);
        passes()->merge(results.data, w->gaps, (word *)w->staging, size);
    } else {
        for (int p = 0; p < parts_of(w->plan->job->type); p++)
            passes()->replace(plane(results, p), w->gaps, NAN, size);
    }
}

static bool restarts(const block *b) { return b->exclusive && b->segmented; }

/* Loads what the passes after the kernels will look at. */
static void load_for_finishing(worker *w, bool repairs) {
    if (repairs || w->plan->marks_gaps)
        load_elements(w);
    if (repairs || restarts(&w->block))
        load_reset_plane(w);
}

static void deliver_words(worker *w, planes results) {
    const tree_plan *plan = w->plan;
    const tree_kernels *k = plan->kernels;
    const block *b = &w->block;
    ptrdiff_t size = slice_size(&b->slice);
    for (int p = 0; restarts(b) && p < k->parts; p++)
        passes()->replace(plane(results, p), plane(b->x, k->parts), plan->start[p], size);
    if (k->emit)
        k->emit(results, size);
    if (plan->marks_gaps)
        mark_gaps(w, results);
    format wide = widest_of(plan->job->result);
    w->faults |=
        write_slice(&w->views[SLOT_OUT], &b->slice, results, wide, plan->non_temporal, w->staging);
}

void write_nans(worker *w) {
    const slice *s = &w->block.slice;
    format wide = widest_of(w->plan->job->type);
    for (int p = 0; p < parts_of(wide); p++)
        passes()->fill(plane(w->y, p), NAN, slice_size(s));
    write_slice(&w->views[SLOT_OUT], s, w->y, wide, w->plan->non_temporal, w->staging);
}

static void deliver_floats(worker *w) {
    char *items = (char *)w->y.data;
    const slice *s = &w->block.slice;
    const view *out = &w->views[SLOT_OUT];
    if (w->block.exclusive) {
        int size = size_of(out->array.stored);
        items -= position_step(s) * size;
        convert()->narrow(w->staging, w->frontier.last, s->lines, out->array.stored);
        w->faults |= take_faults() & FAULT_OVERFLOW;
        move()->copy(items, (pace){0, line_step(s) * size}, w->staging, (pace){0, size}, 1,
                     s->lines, size);
    }
    write_items(out, s, items, w->plan->non_temporal);
}

/* Aims the kernels at `out` itself if they can write there, or else at the buffer. */
static void aim_at_results(worker *w, bool rounds) {
    const tree_plan *plan = w->plan;
    const slice *s = &w->block.slice;
    const view *out = &w->views[SLOT_OUT];
    w->block.sink = dense_sink(s, rounds ? RESULT_FLOATS : RESULT_WORDS, w->y);
    if (rounds)
        take_faults();
    if (!plan->writes_through || !(rounds || plan->writes_words))
        return;
    ptrdiff_t size = size_of(out->array.stored);
    source place = source_in_place(out, s, kernel_unit(s, OCTET));
    /* The rows of an octet of columns might share a set of the cache with those of x. */
    bool conflicts = !s->by_rows && place.stride % (CACHE_SET_SPAN / 2) == 0;
    if (place.data && !conflicts && (((uintptr_t)place.data | place.stride) & (size - 1)) == 0) {
        w->block.sink.to.data = (word *)place.data;
        w->block.sink.step = place.stride >> __builtin_ctz(size);
    }
}

/* Takes the sink's results to memory. It returns false if the CPU has flagged an overflow, which
 * may have been in a spare lane. For an exclusive scan, the caller must first bring the frontier's
 * last results up to date. */
static bool deliver_sink(worker *w) {
    block *b = &w->block;
    bool rounded = b->sink.form == RESULT_FLOATS;
    if (rounded && take_faults() & FAULT_OVERFLOW)
        return false;
    if (b->sink.to.data != w->y.data)
        return true;
    b->y = w->y;
    if (rounded)
        deliver_floats(w);
    else
        deliver_words(w, b->exclusive ? exchange_last(w) : b->y);
    return true;
}

bool scan_to_results(worker *w) {
    block *b = &w->block;
    if (w->frontier.troubled || is_part_of_octet(b))
        return false;
    if (b->exclusive)
        last_results(w);
    find_source(w);
    aim_at_results(w, b->reads_floats && w->plan->writes_floats);
    if (!w->plan->kernels->scan_local(b, &w->frontier))
        return false;
    load_for_finishing(w, false);
    return deliver_sink(w);
}

/* For a tame block of one row or of columns: there, the last values of all lines are adjacent. */
static bool carry_to_results(worker *w) {
    const block *b = &w->block;
    aim_at_results(w, w->plan->writes_floats);
    w->plan->kernels->add_carry(b, &w->frontier);
    if (!deliver_sink(w))
        return false;
    results_of(w, planes_at(b->local, (b->slice.count - 1) * b->slice.lines), w->frontier.last);
    return true;
}

void finish_block(worker *w, bool tame) {
    const tree_kernels *k = w->plan->kernels;
    block *b = &w->block;
    bool repairs = !tame || w->frontier.troubled;
    load_for_finishing(w, repairs);
    bool sealed = b->segmented && b->slice.lines == 1 && bits_of(*plane(b->local, k->parts));
    bool carries = w->frontier.has_carry && !sealed;
    if (carries && !repairs && w->plan->chained && carry_to_results(w))
        return;

    b->y = carries ? w->y : b->local;
    b->sink = dense_sink(&b->slice, RESULT_WORDS, b->y);
    if (carries)
        k->add_carry(b, &w->frontier);
    if (repairs)
        w->faults |= k->repair(b, &w->frontier);
    deliver_words(w, b->continues || b->exclusive ? exchange_last(w) : b->y);
}
