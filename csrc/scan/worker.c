#include "scan/worker.h"

#include <math.h>
#include <string.h>

#include "isa/isa.h"

int cursor_planes(const scan_kernels *kernels) {
    return 2 * kernels->kept + 1 + (1 + GROUP_LEVELS) * (kernels->parts + 1);
}

static ptrdiff_t padded(ptrdiff_t words) { return round_up(words, PLANE_SLACK) + PLANE_SLACK; }

/* Hands out scratch memory; with no `base`, it only adds up how much is needed. */
typedef struct {
    word *base;
    ptrdiff_t used;
} arena;

static planes take_planes(arena *a, int count, ptrdiff_t words) {
    planes p = {a->base ? a->base + a->used : NULL, padded(words)};
    a->used += count * p.pitch;
    return p;
}

/* An exclusive scan puts the previous results in front of a plane. */
static planes take_planes_with_margin(arena *a, int count, ptrdiff_t words, ptrdiff_t margin) {
    a->used += padded(margin);
    return take_planes(a, count, words + padded(margin));
}

static size_t lay_out(worker *w, const scan_setup *s, word *scratch) {
    const scan_kernels *k = s->kernels;
    ptrdiff_t lines = s->plan.bundling.lines, size = lines * s->plan.count;
    ptrdiff_t margin = s->job->exclusive ? lines : 0;
    arena a = {scratch, 0};
    /* The cursor's planes are evenly spaced, which is how a stream saves them. */
    w->cursor.last = take_planes(&a, k->kept, lines);
    w->cursor.carry = take_planes(&a, k->kept, lines);
    w->cursor.status = take_planes(&a, 1, lines).data;
    w->cursor.running = take_planes(&a, k->parts + 1, lines);
    w->cursor.pending = take_planes(&a, GROUP_LEVELS * (k->parts + 1), lines);
    /* A complex input fills two planes before any cast. */
    w->block.x = take_planes(&a, k->parts + 1, size);
    w->local =
        take_planes_with_margin(&a, k->parts + 1, s->plan.keeps_tile ? lines * TILE : size, margin);
    w->y = take_planes_with_margin(&a, MAX_KEPT, size, margin);
    w->gaps = take_planes(&a, 1, size).data;
    w->staging = (char *)take_planes(&a, MAX_ITEM_SIZE / sizeof(word), size).data;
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
    w->block.window.by_rows = setup->plan.bundling.by_rows;
    w->block.segmented = setup->segmented;
    w->block.exclusive = setup->job->exclusive;
}

static bool has(const worker *w, slot s) { return w->setup->job->set.arrays[s].data; }

void enter_bundle(worker *w, ptrdiff_t index) {
    const scan_setup *s = w->setup;
    w->block.window.lines = view_bundle(&s->job->set, &s->plan.bundling, index, w->views);
}

static pace saved_cursor_pace(const worker *w, const view *v) {
    return (pace){w->setup->job->state_pitch, v->line_stride};
}

static pace cursor_pace(const worker *w) {
    return (pace){w->cursor.last.pitch * sizeof(word), sizeof(word)};
}

void open_cursor(worker *w) {
    const scan_setup *s = w->setup;
    cursor *c = &w->cursor;
    ptrdiff_t lines = w->block.window.lines;
    c->has_carry = has(w, SLOT_INITIAL) || s->job->position >= TILE;
    c->troubled = false;
    if (has(w, SLOT_STATE_IN)) {
        const view *saved = &w->views[SLOT_STATE_IN];
        isa->move->copy((char *)c->last.data, cursor_pace(w), saved->array.data,
                        saved_cursor_pace(w, saved), cursor_planes(s->kernels), lines,
                        sizeof(word));
        for (ptrdiff_t line = 0; line < lines; line++)
            c->troubled |= bits_of(c->status[line]) != 0;
        return;
    }
    /* A later push may be segmented, and read flags that this one has not written. */
    if (has(w, SLOT_STATE_OUT))
        memset(c->last.data, 0, cursor_planes(s->kernels) * c->last.pitch * sizeof(word));
    if (has(w, SLOT_INITIAL)) {
        read_window(&w->views[SLOT_INITIAL], &(window){0, 1, lines, false}, c->last, w->staging);
        if (s->kernels->lift)
            s->kernels->lift(c->last, lines);
    } else if (s->job->exclusive) {
        for (int p = 0; p < s->kernels->kept; p++)
            isa->plane->fill(plane(c->last, p), s->start[p], lines);
    }
}

void close_cursor(worker *w) {
    if (!has(w, SLOT_STATE_OUT))
        return;
    const cursor *c = &w->cursor;
    const view *saved = &w->views[SLOT_STATE_OUT];
    ptrdiff_t lines = w->block.window.lines;
    if (!c->troubled)
        isa->plane->fill(c->status, 0, lines);
    isa->move->copy(saved->array.data, saved_cursor_pace(w, saved), (char *)c->last.data,
                    cursor_pace(w), cursor_planes(w->setup->kernels), lines, sizeof(word));
}

void start_tile(worker *w) {
    const scan_kernels *k = w->setup->kernels;
    cursor *c = &w->cursor;
    memcpy(c->carry.data, c->last.data, k->kept * c->last.pitch * sizeof(word));
    c->has_carry = true;
    k->check_carry(c, w->block.window.lines);
}

ptrdiff_t aim_block(worker *w, ptrdiff_t first, ptrdiff_t end) {
    const scan_setup *s = w->setup;
    block *b = &w->block;
    b->position = s->job->position + first;
    ptrdiff_t room = TILE - b->position % TILE;
    /* After a stream's ragged start, blocks end on whole groups again. */
    if (s->plan.count < end - first)
        room = smaller(room, s->plan.count - b->position % GROUP);
    b->window.first = first;
    b->window.count = smaller(room, end - first);
    b->local = w->local;
    b->continues = first + b->window.count < s->length || has(w, SLOT_STATE_OUT);
    return first + b->window.count;
}

static ptrdiff_t position_step(const window *win) { return win->by_rows ? 1 : win->lines; }
static ptrdiff_t line_step(const window *win) { return win->by_rows ? win->count : 1; }

/* Sets one position of every line. */
static void fill_position(word *values, const window *win, ptrdiff_t position, word value) {
    values += position * position_step(win);
    for (ptrdiff_t line = 0, step = line_step(win); line < win->lines; line++)
        values[line * step] = value;
}

static void flag_offsets(const scan_setup *s, const window *win, word *resets) {
    const scan_job *job = s->job;
    /* A reverse scan meets a segment's end first. */
    ptrdiff_t lowest = job->reverse ? s->length - (win->first + win->count - 1) : win->first;
    ptrdiff_t k = 0;
    for (ptrdiff_t beyond = job->offset_count; k < beyond;) {
        ptrdiff_t middle = k + (beyond - k) / 2;
        if (job->offsets[middle] < lowest)
            k = middle + 1;
        else
            beyond = middle;
    }
    memset(resets, 0, window_size(win) * sizeof(word));
    for (; k < job->offset_count; k++) {
        size_t at = (size_t)job->offsets[k] - lowest;
        if (at >= (size_t)win->count)
            break;
        fill_position(resets, win, job->reverse ? win->count - 1 - at : at, word_of(1));
    }
}

static void read_operand(worker *w, slot s, planes to) {
    read_window(&w->views[s], &w->block.window, to, w->staging);
}

static void cast_operand(worker *w, slot s, planes values) {
    const operand *array = &w->views[s].array;
    w->faults |=
        cast_values(values, window_size(&w->block.window), array->stored, array->cast, w->staging);
}

static void fill_gaps(worker *w, planes values, int parts, const word filler[]) {
    for (int p = 0; w->setup->has_gaps && p < parts; p++)
        isa->plane->replace(plane(values, p), w->gaps, filler[p], window_size(&w->block.window));
}

/* Casts an operand that has been read, and puts `filler` in its gaps. */
static void prepare_operand(worker *w, slot s, planes values, const word filler[]) {
    const operand *array = &w->views[s].array;
    /* What is skipped must not fault in the cast. */
    if (array->cast != array->stored)
        fill_gaps(w, values, parts_of(array->stored), (word[]){0, 0});
    cast_operand(w, s, values);
    fill_gaps(w, values, parts_of(array->cast), filler);
}

static void find_gaps(worker *w) {
    ptrdiff_t size = window_size(&w->block.window);
    if (has(w, SLOT_MASK))
        read_operand(w, SLOT_MASK, (planes){w->gaps, 0});
    else
        memset(w->gaps, 0, size * sizeof(word));
    for (int p = 0; w->setup->finds_nans && p < parts_of(w->views[SLOT_X].array.stored); p++)
        isa->plane->flag_nans(w->gaps, plane(w->block.x, p), size);
}

static void number_elements(const worker *w, word *to, const word *gaps) {
    const window *win = &w->block.window;
    if (w->setup->job->reverse)
        isa->plane->number(to, win, w->setup->length - 1 - win->first, -1, gaps);
    else
        isa->plane->number(to, win, win->first, 1, gaps);
}

void load_block(worker *w) {
    const scan_setup *s = w->setup;
    const scan_kernels *k = s->kernels;
    const block *b = &w->block;
    ptrdiff_t size = window_size(&b->window);

    read_operand(w, SLOT_X, b->x);
    if (s->has_gaps)
        find_gaps(w);
    prepare_operand(w, SLOT_X, b->x, s->filler);
    if (has(w, SLOT_GATE)) {
        planes gates = planes_from(b->x, k->kept);
        read_operand(w, SLOT_GATE, gates);
        prepare_operand(w, SLOT_GATE, gates, (word[]){1, 0});
        /* With no state to act on, the first gate must not even count as wild. */
        for (int p = 0; p < k->kept && b->position == 0 && !w->cursor.has_carry; p++)
            fill_position(plane(gates, p), &b->window, 0, 0);
    }
    if (s->indexed)
        number_elements(w, plane(b->x, 1), s->has_gaps ? w->gaps : NULL);
    if (k->lift)
        k->lift(b->x, size);

    if (has(w, SLOT_RESET)) {
        /* The results' planes are free, and have room for a complex flag. */
        bool is_bool = w->views[SLOT_RESET].array.stored == FORMAT_BOOL;
        read_operand(w, SLOT_RESET, is_bool ? planes_from(b->x, k->parts) : w->y);
        if (!is_bool) {
            cast_operand(w, SLOT_RESET, w->y);
            memcpy(plane(b->x, k->parts), w->y.data, size * sizeof(word));
        }
    } else if (s->segmented) {
        flag_offsets(s, &b->window, plane(b->x, k->parts));
    }
}

/* Moves the block's last results into the cursor. For an exclusive scan, the cursor's earlier
 * ones go in front of each line, and the planes returned start there. */
static planes exchange_last(worker *w) {
    const block *b = &w->block;
    const window *win = &b->window;
    ptrdiff_t step = position_step(win), apart = line_step(win);
    for (int p = 0; p < w->setup->kernels->kept; p++) {
        word *last = plane(w->cursor.last, p), *before = plane(b->y, p) - step;
        const word *final = before + win->count * step;
        if (!win->by_rows) {
            if (b->exclusive)
                memcpy(before, last, win->lines * sizeof(word));
            memcpy(last, final, win->lines * sizeof(word));
            continue;
        }
        for (ptrdiff_t line = 0; line < win->lines; line++) {
            if (b->exclusive)
                before[line * apart] = last[line];
            last[line] = final[line * apart];
        }
    }
    return b->exclusive ? planes_at(b->y, -step) : b->y;
}

/* With nan="keep", a skipped element's result is NaN, or its own index. */
static void mark_gaps(worker *w, planes results) {
    ptrdiff_t size = window_size(&w->block.window);
    if (w->setup->indexed) {
        number_elements(w, (word *)w->staging, NULL);
        isa->plane->merge(results.data, w->gaps, (word *)w->staging, size);
    } else {
        fill_gaps(w, results, parts_of(w->setup->job->type), (word[]){NAN, NAN});
    }
}

static bool marks_gaps(const scan_setup *s) { return s->job->nan == NAN_KEEP && s->finds_nans; }

bool needs_elements(const worker *w) {
    const scan_setup *s = w->setup;
    return w->cursor.troubled || marks_gaps(s) || (s->segmented && s->job->exclusive);
}

void finish_block(worker *w, bool tame) {
    const scan_setup *s = w->setup;
    const scan_kernels *k = s->kernels;
    block *b = &w->block;
    ptrdiff_t size = window_size(&b->window);

    b->y = w->cursor.has_carry ? w->y : b->local;
    if (w->cursor.has_carry)
        k->add_carry(b, &w->cursor);
    if (!tame || w->cursor.troubled)
        w->faults |= k->repair(b, &w->cursor);

    planes results = b->continues || b->exclusive ? exchange_last(w) : b->y;
    for (int p = 0; b->exclusive && b->segmented && p < k->kept; p++)
        isa->plane->replace(plane(results, p), plane(b->x, k->parts), s->start[p], size);
    if (k->emit)
        k->emit(results, size);
    if (marks_gaps(s))
        mark_gaps(w, results);
    format wide = s->indexed ? FORMAT_I64 : widest_of(s->job->type);
    w->faults |=
        write_window(&w->views[SLOT_OUT], &b->window, results, wide, s->plan.streaming, w->staging);
}

void scan_range(worker *w, ptrdiff_t first, ptrdiff_t end) {
    while (first < end) {
        first = aim_block(w, first, end);
        if (w->block.position % TILE == 0 && (w->block.position || w->cursor.has_carry))
            start_tile(w);
        load_block(w);
        finish_block(w, w->setup->kernels->scan_local(&w->block, &w->cursor));
    }
}
