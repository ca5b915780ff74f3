/* Reads the elements of a piece of a run, and writes its results. */
#pragma once

#include "array/arena.h"
#include "base/control.h"
#include "scan/window/plan.h"

/* Pieces are copied often, so they have room only for the arrays that a window can have. */
enum { WINDOW_SLOTS = SLOT_X + MAX_WINDOW_DATA + 1 };

/* Some positions of a run, in each line of a bundle. */
typedef struct {
    char *data[WINDOW_SLOTS]; /* where the first line starts in each array that the job has */
    ptrdiff_t lines;
    const ptrdiff_t *order;  /* for groups: the job's positions, one group after another */
    ptrdiff_t begin, length; /* of the run, in that order */
    ptrdiff_t shift;
    /* The piece's own positions, counted from the run's start. With centred windows, the last piece
     * goes on past the run's end. */
    ptrdiff_t first, end;
} piece;

/* Sets the piece's data and lines. */
void aim_at_bundle(piece *p, const window_plan *plan, ptrdiff_t bundle);

INLINE view view_of_piece(const window_plan *plan, const piece *p, slot s) {
    const line_set *set = &plan->job->set;
    const operand *array = &set->arrays[s];
    return (view){{p->data[s], array->stored, array->cast, array->swapped},
                  &set->along,
                  s,
                  set->across.dims[plan->bundling.dimension].stride[s]};
}

INLINE ptrdiff_t job_position(const piece *p, ptrdiff_t at) {
    return p->order ? p->order[p->begin + at] : p->begin + at;
}

/* A thread's memory for moving up to `size` elements at once. */
typedef struct {
    const window_plan *plan;
    ptrdiff_t size;
    planes gaps;
    char *staging, *items;
    space dense; /* of `items` */
    dimension dense_room;
    unsigned faults;
    bool has_overflowed, is_unsound;
} piece_buffers;

/* Inputs need this many planes, since a cast may start from a complex number. */
enum { INPUT_PLANES = 3 };

INLINE void piece_buffers_init(piece_buffers *io, const window_plan *plan, arena *a) {
    ptrdiff_t size = plan->count * plan->width;
    io->plan = plan;
    io->size = size;
    io->faults = io->has_overflowed = io->is_unsound = false;
    io->gaps = take_planes(a, 2, size, 0);
    io->staging = take_bytes(a, size * MAX_ITEM_SIZE);
    io->items = take_bytes(a, plan->job->codes ? size * MAX_ITEM_SIZE : 0);
}

/* Reads the positions [first, first + count) by columns. Those outside the run read as missing. */
void read_piece(piece_buffers *io, const piece *p, ptrdiff_t first, ptrdiff_t count, planes inputs);

/* Writes the results of the positions [first, first + count), each to the element `shift` before
 * it, if there is one. It may overwrite `outputs`. */
void write_piece(piece_buffers *io, const piece *p, ptrdiff_t first, ptrdiff_t count,
                 planes outputs);

/* Writes the missing flags of a slice, from its floating results as dense words. */
void flag_nan_results(piece_buffers *io, const piece *p, slice s, const char *results);

/* A byte for each of up to `size` positions of the first line: nonzero at a reset. */
void read_piece_resets(piece_buffers *io, const piece *p, ptrdiff_t first, ptrdiff_t count,
                       char *resets);

/* Beside the faults: the job has overflowed, and only careful kernels can tell if that matters. */
enum { NEEDS_CARE = 1 << 16 };

/* Call this after a kernel. An overflow is a fault only if some result shows it. */
INLINE void note_outcome(piece_buffers *io, bool is_unsound) {
    io->has_overflowed |= (take_faults() & FAULT_OVERFLOW) != 0;
    io->is_unsound |= is_unsound;
    if (io->has_overflowed)
        io->faults |= !io->plan->is_careful ? NEEDS_CARE : io->is_unsound ? FAULT_OVERFLOW : 0;
}
