#include "scan/window/pieces.h"

#include <string.h>

#include "array/passes.h"
#include "base/move.h"
#include "scan/segments.h"

void aim_at_bundle(piece *p, const window_plan *plan, ptrdiff_t bundle) {
    view views[WINDOW_SLOTS];
    p->lines = view_bundle(&plan->job->set, &plan->bundling, bundle, views);
    for (int k = 0; k < slots_of(&plan->job->set); k++)
        p->data[k] = has_array(plan->job, k) ? views[k].array.data : NULL;
}

INLINE void move_sized(char *items, char *line, ptrdiff_t step, const ptrdiff_t *positions,
                       ptrdiff_t count, int size, bool outward) {
    for (ptrdiff_t i = 0; i < count; i++) {
        char *there = line + positions[i] * step, *here = items + i * size;
        memcpy(outward ? there : here, outward ? here : there, size);
    }
}

/* Moves a slice of a group between an array and the buffer of items. */
INLINE void move_group(piece_buffers *io, const piece *p, const view *v, const slice *s,
                       bool outward) {
    const ptrdiff_t *positions = p->order + s->first;
    ptrdiff_t step = v->along->dims[0].stride[v->slot];
    int size = size_of(v->array.stored);
    if (s->lines == 1 && size == sizeof(word)) {
        move_sized(io->items, v->array.data, step, positions, s->count, sizeof(word), outward);
    } else if (s->lines == 1 && size == sizeof(float)) {
        move_sized(io->items, v->array.data, step, positions, s->count, sizeof(float), outward);
    } else if (s->lines == 1 && size == 1) {
        move_sized(io->items, v->array.data, step, positions, s->count, 1, outward);
    } else {
        pace apart = {0, v->line_stride}, dense = {0, size};
        for (ptrdiff_t i = 0; i < s->count; i++) {
            char *there = v->array.data + positions[i] * step;
            char *here = io->items + i * s->lines * size;
            move()->copy(outward ? there : here, outward ? apart : dense, outward ? here : there,
                         outward ? dense : apart, 1, s->lines, size);
        }
    }
}

/* Turns a view to the buffer of items, as an array that has only this slice. */
static void view_items(piece_buffers *io, view *v, const slice *s) {
    int size = size_of(v->array.stored);
    io->dense = space_of_line(&io->dense_room, s->count, v->slot, s->lines * size);
    v->array.data = io->items;
    v->along = &io->dense;
    v->line_stride = size;
}

/* Views the array to read a slice from. For a group that is a dense copy of the slice, so `s` is
 * moved to position 0. */
INLINE void view_for_reading(piece_buffers *io, const piece *p, slot k, view *v, slice *s) {
    *v = view_of_piece(io->plan, p, k);
    if (!p->order)
        return;
    move_group(io, p, v, s, false);
    s->first = 0;
    view_items(io, v, s);
}

INLINE void read_values(piece_buffers *io, const piece *p, slot k, slice s, planes to) {
    view v;
    view_for_reading(io, p, k, &v, &s);
    read_slice(&v, &s, to, io->staging);
}

INLINE void write_values(piece_buffers *io, const piece *p, slot k, slice s, word *values,
                         format wide) {
    view v = view_of_piece(io->plan, p, k);
    slice there = {p->order ? 0 : s.first, s.count, s.lines, false};
    if (p->order)
        view_items(io, &v, &s);
    /* The second plane takes the imaginary part of a complex `out`. */
    io->faults |=
        write_slice(&v, &there, (planes){values, io->gaps.data - values}, wide, false, io->staging);
    if (p->order) {
        v = view_of_piece(io->plan, p, k);
        move_group(io, p, &v, &s, true);
    }
}

/* The positions that fit the buffers. A piece of one line skips the division. */
INLINE ptrdiff_t most_positions(const piece_buffers *io, const piece *p) {
    return p->lines == 1 ? io->size : io->size / p->lines;
}

INLINE void read_elements(piece_buffers *io, const piece *p, slice s, planes to) {
    const scan_job *job = io->plan->job;
    ptrdiff_t size = slice_size(&s);
    if (io->plan->masks_in_passing) {
        passes()->copy_unless(to.data, p->data[SLOT_X] + s.first * sizeof(word),
                              p->data[SLOT_MASK] + s.first, NAN, size);
        return;
    }
    word *gaps = io->gaps.data;
    bool is_exact = is_integer(job->type), has_gaps = is_exact || has_array(job, SLOT_MASK);
    if (has_array(job, SLOT_MASK))
        read_values(io, p, SLOT_MASK, s, io->gaps);
    else if (has_gaps)
        passes()->fill(gaps, 0, size);
    for (int k = 0; k < job->op->traits->data; k++) {
        const operand *input = &job->set.arrays[SLOT_X + k];
        read_values(io, p, SLOT_X + k, s, planes_from(to, k));
        if (!is_lossy(input))
            continue;
        /* Missing elements are found and cleared before the cast, which could fault on them or hide
         * a NaN. */
        if (is_exact && !is_integer(input->stored))
            passes()->flag_nans(gaps, to.data, size, false);
        if (has_gaps)
            passes()->replace(plane(to, k), gaps, 0, size);
        io->faults |=
            cast_values(planes_from(to, k), size, input->stored, input->cast, io->staging);
    }
    if (is_exact)
        passes()->fill(plane(to, 1), 0, size);
    if (has_gaps)
        passes()->replace(plane(to, is_exact), gaps, NAN, size);
}

static void fill_missing(const piece_buffers *io, planes inputs, ptrdiff_t size) {
    for (int k = 0; size && k < io->plan->kernels->inputs; k++)
        passes()->fill(plane(inputs, k), NAN, size);
}

void read_piece(piece_buffers *io, const piece *p, ptrdiff_t first, ptrdiff_t count,
                planes inputs) {
    ptrdiff_t from = smaller(larger(first, 0), first + count), most = most_positions(io, p);
    ptrdiff_t end = larger(from, smaller(first + count, smaller(p->length, p->end)));
    fill_missing(io, inputs, (from - first) * p->lines);
    for (ptrdiff_t at = from; at < end; at += most)
        read_elements(io, p, (slice){p->begin + at, smaller(most, end - at), p->lines, false},
                      planes_at(inputs, (at - first) * p->lines));
    fill_missing(io, planes_at(inputs, (end - first) * p->lines), (first + count - end) * p->lines);
}

void flag_nan_results(piece_buffers *io, const piece *p, slice s, const char *results) {
    view v = view_of_piece(io->plan, p, SLOT_MISSING);
    passes()->mark_nans(p->order ? io->items : io->staging, results, slice_size(&s));
    if (p->order)
        move_group(io, p, &v, &s, true);
    else
        write_items(&v, &s, io->staging, false);
}

void write_piece(piece_buffers *io, const piece *p, ptrdiff_t first, ptrdiff_t count,
                 planes outputs) {
    const scan_job *job = io->plan->job;
    ptrdiff_t end = smaller(first + count, p->end), most = most_positions(io, p);
    for (ptrdiff_t at = larger(first, p->shift); at < end; at += most) {
        slice s = {p->begin + at - p->shift, smaller(most, end - at), p->lines, false};
        planes part = planes_at(outputs, (at - first) * p->lines);
        if (needs_lacks(job))
            write_values(io, p, SLOT_MISSING, s, plane(part, LACKS), FORMAT_I64);
        else if (has_array(job, SLOT_MISSING))
            flag_nan_results(io, p, s, (char *)plane(part, RESULTS));
        write_values(io, p, SLOT_OUT, s, plane(part, RESULTS), widest_of(job->result));
    }
}

void read_piece_resets(piece_buffers *io, const piece *p, ptrdiff_t first, ptrdiff_t count,
                       char *resets) {
    view views[WINDOW_SLOTS];
    slice s = {p->begin + first, count, 1, false};
    if (has_array(io->plan->job, SLOT_RESET))
        view_for_reading(io, p, SLOT_RESET, &views[SLOT_RESET], &s);
    read_resets(io->plan->job, views, &s, resets, io->gaps, io->staging);
}
