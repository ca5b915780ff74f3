/* Brings a block's elements to the kernels: cast, with gaps filled and segments flagged. */
#include <string.h>

#include "isa/isa.h"
#include "scan/worker.h"

static void flag_offsets(const scan_setup *s, const window *win, char *resets) {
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
    memset(resets, 0, window_size(win));
    const window shape = *win;
    for (; k < job->offset_count; k++) {
        size_t at = (size_t)job->offsets[k] - lowest;
        if (at >= (size_t)shape.count)
            break;
        char *flag = resets + (job->reverse ? shape.count - 1 - at : at) * position_step(&shape);
        for (ptrdiff_t line = 0; line < shape.lines; line++)
            flag[line * line_step(&shape)] = 1;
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
    if (is_lossy(array)) {
        /* What is skipped must not fault in the cast. */
        fill_gaps(w, values, parts_of(array->stored), (word[]){0, 0});
        cast_operand(w, s, values);
    }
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

void number_elements(const worker *w, word *to, const word *gaps) {
    const window *win = &w->block.window;
    if (w->setup->job->reverse)
        isa->plane->number(to, win, w->setup->length - 1 - win->first, -1, gaps);
    else
        isa->plane->number(to, win, win->first, 1, gaps);
}

/* The parts of a state that follow the element's own. */
static void load_companions(worker *w) {
    const scan_setup *s = w->setup;
    planes x = w->block.x;
    if (has(w, SLOT_GATE)) {
        planes gates = planes_from(x, s->kernels->kept);
        read_operand(w, SLOT_GATE, gates);
        prepare_operand(w, SLOT_GATE, gates, (word[]){1, 0});
    }
    if (s->indexed)
        number_elements(w, plane(x, 1), s->has_gaps ? w->gaps : NULL);
}

void load_elements(worker *w) {
    const scan_setup *s = w->setup;
    if (w->has_elements)
        return;
    w->has_elements = true;
    read_operand(w, SLOT_X, w->block.x);
    if (s->has_gaps)
        find_gaps(w);
    prepare_operand(w, SLOT_X, w->block.x, s->filler);
    if (s->kernels->lift)
        s->kernels->lift(w->block.x, window_size(&w->block.window));
    load_companions(w);
}

/* Aims at the block that this thread will most likely take next. */
static prefetcher look_ahead(const worker *w, slot input) {
    const scan_setup *s = w->setup;
    const window *win = &w->block.window;
    if (!s->plan.prefetches)
        return (prefetcher){0};
    return prefetcher_for_next(&w->views[input], win,
                               s->plan.keeps_tile ? s->plan.team * TILE : win->count);
}

static void load_resets(worker *w) {
    const window *win = &w->block.window;
    if (w->has_resets)
        return;
    w->has_resets = true;
    if (!has(w, SLOT_RESET)) {
        flag_offsets(w->setup, win, w->resets);
    } else if (w->views[SLOT_RESET].array.stored == FORMAT_BOOL) {
        gather(&w->views[SLOT_RESET], win, w->resets);
        prefetcher ahead = look_ahead(w, SLOT_RESET);
        ahead.step *= CACHE_LINE / PREFETCH_ITEMS;
        for (ptrdiff_t done = 0; done < window_size(win); done += CACHE_LINE)
            prefetch_next(&ahead, 1);
    } else {
        /* The results' planes are free, and have room for a complex flag. */
        read_operand(w, SLOT_RESET, w->y);
        cast_operand(w, SLOT_RESET, w->y);
        isa->convert->narrow(w->resets, w->y, window_size(win), FORMAT_BOOL);
    }
}

void load_reset_plane(worker *w) {
    if (!w->setup->segmented)
        return;
    load_resets(w);
    isa->convert->widen(planes_from(w->block.x, w->setup->kernels->parts), w->resets,
                        window_size(&w->block.window), FORMAT_BOOL);
}

void find_fixed_gate(worker *w) {
    const view *gates = &w->views[SLOT_GATE];
    block *b = &w->block;
    b->has_fixed_gate = has(w, SLOT_GATE) && w->setup->kernels->kept == 1 && !w->setup->has_gaps &&
                        !is_lossy(&gates->array) && gates->along->rank == 1 &&
                        !gates->along->dims[0].stride[SLOT_GATE] &&
                        (b->window.lines == 1 || !gates->line_stride);
    if (b->has_fixed_gate) {
        read_window(gates, &(window){0, 1, 1, false}, b->x, w->staging);
        b->fixed_gate = b->x.data[0];
    }
}

static source float_gates(worker *w) {
    const window *win = &w->block.window;
    const view *gates = &w->views[SLOT_GATE];
    char *buffer = (char *)plane(w->block.x, 1);
    source found = float_source(gates, win, kernel_unit(win), buffer, w->staging);
    /* Rows whole pages apart share one set of the cache, which has room for only x's. */
    if (win->by_rows || found.data == buffer || !found.run_stride ||
        found.run_stride % CACHE_SET_SPAN)
        return found;
    gather(gates, win, buffer);
    return dense_source(win, buffer, sizeof(float));
}

static void find_words(worker *w, bool reads_gates) {
    block *b = &w->block;
    const window *win = &b->window;
    const view *gates = &w->views[SLOT_GATE];
    for (int p = 0; p < w->setup->kernels->parts; p++)
        b->source[p] = dense_source(win, plane(b->x, p), sizeof(word));
    source x = w->setup->reads_words ? source_in_place(&w->views[SLOT_X], win, kernel_unit(win))
                                     : (source){0};
    if (!x.data) {
        load_elements(w);
        return;
    }
    b->source[0] = x;
    source in_place = reads_gates && win->by_rows && is_wide(&gates->array)
                          ? source_in_place(gates, win, kernel_unit(win))
                          : (source){0};
    if (in_place.data)
        b->source[1] = in_place;
    else if (!b->has_fixed_gate)
        load_companions(w);
}

static bool find_reversed(worker *w, bool reads_gates) {
    block *b = &w->block;
    format wanted = b->reads_floats ? FORMAT_F32 : w->views[SLOT_X].array.stored;
    if (w->setup->kernels->kept > 1 || !(b->reads_floats || w->setup->reads_words))
        return false;
    for (int input = 0; input <= reads_gates; input++) {
        const view *v = &w->views[SLOT_X + input];
        if (v->array.stored != wanted || is_lossy(&v->array) ||
            !(b->source[input] = reversed_source(v, &b->window, GROUP)).data)
            return false;
    }
    return true;
}

void find_source(worker *w) {
    const scan_setup *s = w->setup;
    block *b = &w->block;
    if (is_part_of_group(b)) {
        b->reads_floats = false;
        load_elements(w);
        load_reset_plane(w);
        return;
    }
    bool reads_gates = has(w, SLOT_GATE) && !b->has_fixed_gate;
    b->ahead[0] = look_ahead(w, SLOT_X);
    b->ahead[1] = reads_gates ? look_ahead(w, SLOT_GATE) : (prefetcher){0};
    if (s->segmented)
        load_resets(w);
    b->reads_floats = s->reads_floats && (!reads_gates || fits_floats(&w->views[SLOT_GATE].array));
    if ((b->reads_reversed = find_reversed(w, reads_gates)))
        return;
    if (!b->reads_floats) {
        find_words(w, reads_gates);
        return;
    }
    b->source[0] = float_source(&w->views[SLOT_X], &b->window, kernel_unit(&b->window),
                                (char *)b->x.data, w->staging);
    if (reads_gates)
        b->source[1] = float_gates(w);
}
