#include "scan/worker.h"

#include <math.h>
#include <string.h>

int cursor_planes(const scan_kernels *kernels) {
    return 2 * kernels->kept + 1 + (GROUP_LEVELS + 1) * (kernels->parts + 1);
}

/* Hands out scratch memory; with no `base`, it only adds up how much is needed. */
typedef struct {
    word *base;
    ptrdiff_t used;
} arena;

static ptrdiff_t padded(size_t words) { return (words + 2 * PLANE_SLACK - 1) & -PLANE_SLACK; }

/* Each plane has room for `margin` words in front of it. */
static planes take_planes(arena *a, int count, ptrdiff_t words, ptrdiff_t margin) {
    planes p = {a->base ? a->base + a->used + margin : NULL, margin + padded(words)};
    a->used += count * p.pitch;
    return p;
}

static size_t lay_out(worker *w, const scan_setup *s, word *scratch) {
    const scan_kernels *k = s->kernels;
    ptrdiff_t lines = s->plan.bundling.lines, size = lines * s->plan.count;
    /* An exclusive scan puts the previous results in front of a block's. */
    ptrdiff_t margin = s->job->exclusive ? padded(lines) : 0;
    arena a = {scratch, 0};
    /* The cursor's planes are evenly spaced, which is how a stream saves them. */
    w->cursor.last = take_planes(&a, k->kept, lines, 0);
    w->cursor.carry = take_planes(&a, k->kept, lines, 0);
    w->cursor.status = take_planes(&a, 1, lines, 0).data;
    w->cursor.pending = take_planes(&a, GROUP_LEVELS * (k->parts + 1), lines, 0);
    w->cursor.running = take_planes(&a, k->parts + 1, lines, 0);
    w->cursor.next_running = take_planes(&a, k->parts + 1, lines, 0);
    w->block.x = take_planes(&a, k->parts + 1, size, 0);
    w->local = take_planes(&a, k->parts + 1, s->plan.keeps_tile ? lines * TILE : size, margin);
    w->y = take_planes(&a, MAX_KEPT, size, margin);
    w->gaps = take_planes(&a, 1, size, 0).data;
    w->block.resets = w->resets = (char *)take_planes(&a, 1, size / sizeof(word), 0).data;
    w->staging = (char *)take_planes(&a, MAX_ITEM_SIZE / sizeof(word), size, 0).data;
    return a.used * sizeof(word);
}

size_t worker_scratch_bytes(const scan_setup *setup) {
    worker unused;
    return lay_out(&unused, setup, NULL);
}

void worker_init(worker *w, const scan_setup *setup, char *scratch) {
    lay_out(w, setup, (word *)scratch);
    w->setup = setup;
    w->faults = 0;
    /* Lanes past the last line compute too, and garbage there would send blocks the slow way. */
    if (!setup->plan.bundling.by_rows)
        memset(w->cursor.last.data, 0, w->cursor.last.pitch * sizeof(word));
    w->block.window.by_rows = setup->plan.bundling.by_rows;
    w->block.segmented = setup->segmented;
    w->block.exclusive = setup->job->exclusive;
}

static void advance_running(cursor *c) {
    planes spent = c->running;
    c->running = c->next_running;
    c->next_running = spent;
}

/* Puts the running values back among the cursor's saved planes. */
static void gather_cursor(worker *w) {
    cursor *c = &w->cursor;
    if (c->running.data > c->next_running.data) {
        memcpy(c->next_running.data, c->running.data,
               (c->running.data - c->next_running.data) * sizeof(word));
        advance_running(c);
    }
}

static pace saved_pace(const worker *w, const view *saved) {
    return (pace){w->setup->job->state_pitch, saved->line_stride};
}

static pace cursor_pace(const worker *w) {
    return (pace){w->cursor.last.pitch * sizeof(word), sizeof(word)};
}

void enter_bundle(worker *w, ptrdiff_t index) {
    const scan_setup *s = w->setup;
    cursor *c = &w->cursor;
    ptrdiff_t lines = view_bundle(&s->job->set, &s->plan.bundling, index, w->views);
    w->block.window.lines = lines;
    c->has_carry = has(w, SLOT_INITIAL) || s->job->position >= TILE;
    c->troubled = w->last_is_stale = w->is_settled = false;
    find_fixed_gate(w);
    /* A later push may be segmented, and read flags that this one has not written. */
    if (has(w, SLOT_STATE_OUT)) {
        gather_cursor(w);
        int planes = cursor_planes(s->kernels) + s->kernels->parts + 1;
        memset(c->last.data, 0, planes * c->last.pitch * sizeof(word));
    }
    if (has(w, SLOT_STATE_IN)) {
        const view *saved = &w->views[SLOT_STATE_IN];
        isa->move->copy((char *)c->last.data, cursor_pace(w), saved->array.data,
                        saved_pace(w, saved), cursor_planes(s->kernels), lines, sizeof(word));
        for (ptrdiff_t line = 0; line < lines; line++)
            c->troubled |= bits_of(c->status[line]) != 0;
    } else if (has(w, SLOT_INITIAL)) {
        read_window(&w->views[SLOT_INITIAL], &(window){0, 1, lines, false}, c->last, w->staging);
        if (s->kernels->lift)
            s->kernels->lift(c->last, lines);
    } else if (s->job->exclusive) {
        for (int p = 0; p < s->kernels->kept; p++)
            isa->plane->fill(plane(c->last, p), s->start[p], lines);
    }
}

void leave_bundle(worker *w) {
    if (!has(w, SLOT_STATE_OUT))
        return;
    const view *saved = &w->views[SLOT_STATE_OUT];
    ptrdiff_t lines = w->block.window.lines;
    if (!w->cursor.troubled)
        isa->plane->fill(w->cursor.status, 0, lines);
    gather_cursor(w);
    isa->move->copy(saved->array.data, saved_pace(w, saved), (char *)last_results(w).data,
                    cursor_pace(w), cursor_planes(w->setup->kernels), lines, sizeof(word));
}

void results_of(worker *w, planes local, planes results) {
    ptrdiff_t lines = w->block.window.lines;
    if (w->cursor.has_carry) {
        block b = {.window = {0, 1, lines, false},
                   .local = local,
                   .sink = {RESULT_WORDS, results, lines},
                   .segmented = w->block.segmented};
        w->setup->kernels->add_carry(&b, &w->cursor);
    } else {
        for (int p = 0; p < w->setup->kernels->kept; p++)
            memcpy(plane(results, p), plane(local, p), lines * sizeof(word));
    }
}

planes last_results(worker *w) {
    if (w->last_is_stale)
        results_of(w, w->cursor.running, w->cursor.last);
    w->last_is_stale = false;
    return w->cursor.last;
}

void start_tile(worker *w) {
    const scan_kernels *k = w->setup->kernels;
    cursor *c = &w->cursor;
    memcpy(c->carry.data, last_results(w).data, k->kept * c->last.pitch * sizeof(word));
    c->has_carry = true;
    k->check_carry(c, w->block.window.lines);
}

ptrdiff_t aim_block(worker *w, ptrdiff_t first, ptrdiff_t end) {
    const scan_setup *s = w->setup;
    block *b = &w->block;
    b->position = s->is_one_tile ? smaller(first, GROUP) : s->job->position + first;
    ptrdiff_t count = smaller(smaller(s->plan.count, end - first), TILE - b->position % TILE);
    /* A stream's incomplete groups are blocks of their own. */
    if (b->position % GROUP)
        count = smaller(count, GROUP - b->position % GROUP);
    else if (has(w, SLOT_STATE_OUT) && count > GROUP)
        count -= count % GROUP;
    b->window.first = first;
    b->window.count = count;
    b->local = w->local;

    b->starts_afresh = b->position == 0 && !w->cursor.has_carry;
    b->continues = first + count < s->length || has(w, SLOT_STATE_OUT);
    w->has_elements = w->has_resets = false;
    return first + count;
}

bool scan_block(worker *w, sink_form form) {
    find_source(w);
    w->block.sink = dense_sink(&w->block.window, form, w->block.local);
    bool tame = w->setup->kernels->scan_local(&w->block, &w->cursor);
    advance_running(&w->cursor);
    return tame;
}

bool has_settled(worker *w) {
    const scan_setup *s = w->setup;
    const cursor *c = &w->cursor;
    /* A NaN troubles the cursor, unless any grouping is safe. Of those scans, only one is slow. */
    if (w->is_settled || !s->can_settle || !(c->troubled || s->job->kind == SCAN_LOGSUMEXP))
        return w->is_settled;
    planes last = last_results(w);
    for (ptrdiff_t line = 0; line < w->block.window.lines; line++) {
        if (c->troubled && bits_of(c->status[line]) & ~STATUS_PLAIN)
            return false;
        for (int p = s->kernels->kept - parts_of(s->job->type); p < s->kernels->kept; p++)
            if (!isnan(plane(last, p)[line]))
                return false;
    }
    return w->is_settled = true;
}

void scan_range(worker *w, ptrdiff_t first, ptrdiff_t end) {
    while (first < end) {
        if (first && has_settled(w)) {
            first = aim_block(w, first, end);
            write_nans(w);
            continue;
        }
        first = aim_block(w, first, end);
        if (w->block.position % TILE == 0 && !w->block.starts_afresh)
            start_tile(w);
        if (scan_to_results(w)) {
            advance_running(&w->cursor);
            w->last_is_stale = true;
        } else {
            last_results(w);
            finish_block(w, scan_block(w, LOCAL_VALUES));
        }
    }
}
