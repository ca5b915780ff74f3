#include "scan/tree/worker.h"

#include <string.h>

#include "scan/saved.h"

INLINE void lay_out(worker *w, const tree_plan *plan, arena *a) {
    const tree_kernels *k = plan->kernels;
    ptrdiff_t lines = plan->bundling.lines, size = lines * plan->count;
    /* An exclusive scan puts the previous results in front of a block's. */
    ptrdiff_t margin = plan->job->exclusive ? padded(lines) : 0;
    /* The frontier's planes are evenly spaced, which is how a stream saves them. */
    w->frontier.last = take_planes(a, k->parts, lines, 0);
    w->frontier.carry = take_planes(a, k->parts, lines, 0);
    w->frontier.status = take_planes(a, 1, lines, 0).data;
    w->frontier.pending = take_planes(a, OCTET_LEVELS * (k->parts + 1), lines, 0);
    w->frontier.running = take_planes(a, k->parts + 1, lines, 0);
    w->frontier.next_running = take_planes(a, k->parts + 1, lines, 0);
    w->block.x = take_planes(a, k->parts + 1, size, 0);
    w->local = take_planes(a, k->parts + 1, size, margin);
    w->y = take_planes(a, MAX_PARTS, size, margin);
    w->gaps = take_planes(a, 1, size, 0).data;
    w->block.resets = w->resets = take_bytes(a, size);
    w->staging = (char *)take_planes(a, MAX_ITEM_SIZE / sizeof(word), size, 0).data;
}

size_t worker_scratch_bytes(const tree_plan *plan) {
    worker unused;
    arena a = {0};
    lay_out(&unused, plan, &a);
    return a.used * sizeof(word);
}

void worker_init(worker *w, const tree_plan *plan, arena *a) {
    lay_out(w, plan, a);
    w->plan = plan;
    w->faults = 0;
    w->ends_turn = false;
    w->pages = NULL;
    /* Lanes past the last line compute too, and garbage there would send blocks the slow way. */
    if (a->base && !plan->bundling.by_rows)
        memset(w->frontier.last.data, 0, w->frontier.last.pitch * sizeof(word));
    w->block.slice.by_rows = plan->bundling.by_rows;
    w->block.segmented = plan->segmented;
    w->block.exclusive = plan->job->exclusive;
}

void advance_running(frontier *f) {
    planes spent = f->running;
    f->running = f->next_running;
    f->next_running = spent;
}

/* Puts the running values back among the frontier's saved planes. */
static void gather_frontier(worker *w) {
    frontier *f = &w->frontier;
    if (f->running.data > f->next_running.data) {
        memcpy(f->next_running.data, f->running.data,
               (f->running.data - f->next_running.data) * sizeof(word));
        advance_running(f);
    }
}

void enter_bundle(worker *w, ptrdiff_t index) {
    const tree_plan *plan = w->plan;
    frontier *f = &w->frontier;
    ptrdiff_t lines = view_bundle(&plan->job->set, &plan->bundling, index, w->views);
    w->block.slice.lines = lines;
    f->has_carry = has(w, SLOT_INITIAL) || plan->job->position >= TILE;
    f->troubled = w->last_is_stale = w->is_settled = false;
    /* A later push may be segmented, and read flags that this one has not written. */
    if (plan->job->is_stream) {
        gather_frontier(w);
        int planes = plan->kernels->common.saved_planes + plan->kernels->parts + 1;
        memset(f->last.data, 0, planes * f->last.pitch * sizeof(word));
    }
    if (plan->job->earlier_state) {
        restore_state(plan->job, w->views, lines, f->last);
        for (ptrdiff_t line = 0; line < lines; line++)
            f->troubled |= bits_of(f->status[line]) != 0;
    } else if (has(w, SLOT_INITIAL)) {
        read_cast_slice(&w->views[SLOT_INITIAL], &(slice){0, 1, lines, false}, f->last, w->staging);
        if (plan->kernels->lift)
            plan->kernels->lift(f->last, lines);
    } else if (plan->job->exclusive) {
        for (int p = 0; p < plan->kernels->parts; p++)
            passes()->fill(plane(f->last, p), plan->start[p], lines);
    }
}

void leave_bundle(worker *w) {
    const tree_kernels *k = w->plan->kernels;
    if (!w->plan->job->is_stream)
        return;
    ptrdiff_t lines = w->block.slice.lines;
    if (!w->frontier.troubled)
        passes()->fill(w->frontier.status, 0, lines);
    gather_frontier(w);
    planes last = last_results(w);
    copy_planes(w->y, last, k->parts, lines);
    if (k->emit)
        k->emit(w->y, lines);
    save_state(w->plan->job, w->views, lines, w->y, last);
}

void results_of(worker *w, planes local, planes results) {
    ptrdiff_t lines = w->block.slice.lines;
    if (w->frontier.has_carry) {
        block b = {.slice = {0, 1, lines, false},
                   .local = local,
                   .sink = {RESULT_WORDS, results, lines},
                   .segmented = w->block.segmented};
        w->plan->kernels->add_carry(&b, &w->frontier);
    } else {
        copy_planes(results, local, w->plan->kernels->parts, lines);
    }
}

planes last_results(worker *w) {
    if (w->last_is_stale)
        results_of(w, w->frontier.running, w->frontier.last);
    w->last_is_stale = false;
    return w->frontier.last;
}

void start_tile(worker *w) {
    const tree_kernels *k = w->plan->kernels;
    frontier *f = &w->frontier;
    memcpy(f->carry.data, last_results(w).data, k->parts * f->last.pitch * sizeof(word));
    f->has_carry = true;
    k->check_carry(f, w->block.slice.lines);
}

ptrdiff_t aim_block(worker *w, ptrdiff_t first, ptrdiff_t end) {
    const tree_plan *plan = w->plan;
    block *b = &w->block;
    b->position = plan->is_one_tile ? smaller(first, OCTET) : plan->job->position + first;
    ptrdiff_t count = smaller(smaller(plan->count, end - first), TILE - b->position % TILE);
    /* A stream's incomplete octets are blocks of their own. */
    if (b->position % OCTET)
        count = smaller(count, OCTET - b->position % OCTET);
    else if (plan->job->is_stream && count > OCTET)
        count -= count % OCTET;
    b->slice.first = first;
    b->slice.count = count;
    b->local = w->local;

    b->starts_afresh = b->position == 0 && !w->frontier.has_carry;
    b->continues = first + count < plan->length || plan->job->is_stream;
    w->has_elements = w->has_resets = false;
    return first + count;
}
