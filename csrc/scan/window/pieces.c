#include "scan/window/pieces.h"

#include <string.h>

#include "array/passes.h"
#include "base/move.h"
#include "scan/segments.h"

void aim_at_bundle(piece *p, const window_plan *plan, ptrdiff_t bundle) {
    view views[WINDOW_SLOTS];
    p->lines = view_bundle(&plan->job->set, &plan->bundling, bundle, views);
    for (int s = 0; s < slots_of(&plan->job->set); s++)
        p->data[s] = has_array(plan->job, s) ? views[s].array.data : NULL;
}

INLINE void move_sized(char *items, char *line, ptrdiff_t step, const ptrdiff_t *positions,
                       ptrdiff_t count, int size, bool outward) {
    for (ptrdiff_t i = 0; i < count; i++) {
        char *there = line + positions[i] * step, *here = items + i * size;
        memcpy(outward ? there : here, outward ? here : there, size);
    }
}

/* Moves a window of a group between an array and the buffer of items. */
INLINE void move_group(piece_buffers *o, const piece *p, const view *v, const slice *w,
                       bool outward) {
    const ptrdiff_t *positions = p->order + w->first;
    ptrdiff_t step = v->along->dims[0].stride[v->slot];
    int size = size_of(v->array.stored);
    if (w->lines == 1 && size == sizeof(word)) {
        move_sized(o->items, v->array.data, step, positions, w->count, sizeof(word), outward);
    } else if (w->lines == 1 && size == sizeof(float)) {
        move_sized(o->items, v->array.data, step, positions, w->count, sizeof(float), outward);
    } else if (w->lines == 1 && size == 1) {
        move_sized(o->items, v->array.data, step, positions, w->count, 1, outward);
    } else {
        pace apart = {0, v->line_stride}, dense = {0, size};
        for (ptrdiff_t i = 0; i < w->count; i++) {
            char *there = v->array.data + positions[i] * step;
            char *here = o->items + i * w->lines * size;
            move()->copy(outward ? there : here, outward ? apart : dense, outward ? here : there,
                         outward ? dense : apart, 1, w->lines, size);
        }
    }
}

/* Turns a view to the buffer of items, as an array that has only this slice. */
static void view_items(piece_buffers *o, view *v, const slice *w) {
    int size = size_of(v->array.stored);
    o->dense = space_of_line(&o->dense_room, w->count, v->slot, w->lines * size);
    v->array.data = o->items;
    v->along = &o->dense;
    v->line_stride = size;
}

/* The array to read a slice from. For a group that is a dense copy, in which `w` starts at 0. */
INLINE void find_side_to_read(piece_buffers *o, const piece *p, slot s, view *v, slice *w) {
    *v = view_of_piece(o->plan, p, s);
    if (!p->order)
        return;
    move_group(o, p, v, w, false);
    w->first = 0;
    view_items(o, v, w);
}

INLINE void read_values(piece_buffers *o, const piece *p, slot s, slice w, planes to) {
    view v;
    find_side_to_read(o, p, s, &v, &w);
    read_slice(&v, &w, to, o->staging);
}

INLINE void write_values(piece_buffers *o, const piece *p, slot s, slice w, word *values,
                         format wide) {
    view v = view_of_piece(o->plan, p, s);
    slice there = {p->order ? 0 : w.first, w.count, w.lines, false};
    if (p->order)
        view_items(o, &v, &w);
    /* The second plane takes the imaginary part of a complex `out`. */
    o->faults |=
        write_slice(&v, &there, (planes){values, o->gaps.data - values}, wide, false, o->staging);
    if (p->order) {
        v = view_of_piece(o->plan, p, s);
        move_group(o, p, &v, &w, true);
    }
}

/* The positions that fit the buffers. Most pieces have one line, and need not wait for a division.
 */
INLINE ptrdiff_t most_positions(const piece_buffers *o, const piece *p) {
    return p->lines == 1 ? o->size : o->size / p->lines;
}

INLINE void read_elements(piece_buffers *o, const piece *p, slice w, planes to) {
    const scan_job *job = o->plan->job;
    ptrdiff_t size = slice_size(&w);
    word *gaps = o->gaps.data;
    bool is_exact = is_integer(job->type), has_gaps = is_exact || has_array(job, SLOT_MASK);
    if (has_array(job, SLOT_MASK))
        read_values(o, p, SLOT_MASK, w, o->gaps);
    else if (has_gaps)
        passes()->fill(gaps, 0, size);
    for (int k = 0; k < job->op->traits->data; k++) {
        const operand *input = &job->set.arrays[SLOT_X + k];
        read_values(o, p, SLOT_X + k, w, planes_from(to, k));
        if (!is_lossy(input))
            continue;
        /* What is missing must not fault in a cast, which may also hide a NaN. */
        if (is_exact && !is_integer(input->stored))
            passes()->flag_nans(gaps, to.data, size, false);
        if (has_gaps)
            passes()->replace(plane(to, k), gaps, 0, size);
        o->faults |= cast_values(planes_from(to, k), size, input->stored, input->cast, o->staging);
    }
    if (is_exact)
        passes()->fill(plane(to, 1), 0, size);
    if (has_gaps)
        passes()->replace(plane(to, is_exact), gaps, NAN, size);
}

static void fill_missing(const piece_buffers *o, planes inputs, ptrdiff_t size) {
    for (int k = 0; size && k < o->plan->kernels->inputs; k++)
        passes()->fill(plane(inputs, k), NAN, size);
}

void read_piece(piece_buffers *o, const piece *p, ptrdiff_t first, ptrdiff_t count, planes inputs) {
    ptrdiff_t from = smaller(larger(first, 0), first + count), most = most_positions(o, p);
    ptrdiff_t end = larger(from, smaller(first + count, smaller(p->length, p->end)));
    fill_missing(o, inputs, (from - first) * p->lines);
    for (ptrdiff_t at = from; at < end; at += most)
        read_elements(o, p, (slice){p->begin + at, smaller(most, end - at), p->lines, false},
                      planes_at(inputs, (at - first) * p->lines));
    fill_missing(o, planes_at(inputs, (end - first) * p->lines), (first + count - end) * p->lines);
}

void write_piece(piece_buffers *o, const piece *p, ptrdiff_t first, ptrdiff_t count,
                 planes outputs) {
    const scan_job *job = o->plan->job;
    ptrdiff_t end = smaller(first + count, p->end), most = most_positions(o, p);
    for (ptrdiff_t at = larger(first, p->shift); at < end; at += most) {
        slice w = {p->begin + at - p->shift, smaller(most, end - at), p->lines, false};
        planes part = planes_at(outputs, (at - first) * p->lines);
        write_values(o, p, SLOT_OUT, w, plane(part, RESULTS), widest_of(job->result));
        if (has_array(job, SLOT_MISSING))
            write_values(o, p, SLOT_MISSING, w, plane(part, LACKS), FORMAT_I64);
    }
}

void read_piece_resets(piece_buffers *o, const piece *p, ptrdiff_t first, ptrdiff_t count,
                       char *resets) {
    view views[WINDOW_SLOTS];
    slice w = {p->begin + first, count, 1, false};
    if (has_array(o->plan->job, SLOT_RESET))
        find_side_to_read(o, p, SLOT_RESET, &views[SLOT_RESET], &w);
    read_resets(o->plan->job, views, &w, resets, o->gaps, o->staging);
}
