/* Reads the elements of a piece of a run, and writes its results. */
#pragma once

#include "array/arena.h"
#include "base/control.h"
#include "scan/window/plan.h"

/* Pieces are copied often, so they have room only for the arrays that a window can have. */
enum { WINDOW_SLOTS = SLOT_X + MAX_WINDOW_DATA + 1 };

/* A line, a segment or a group, in some neighbouring lines. */
typedef struct {
    view views[WINDOW_SLOTS];
    ptrdiff_t lines;
    const ptrdiff_t *order;  /* for groups: the job's positions, one group after another */
    ptrdiff_t begin, length; /* in that order */
    ptrdiff_t shift;
    /* Its positions, counted from the run's start. A centred window goes on past the run. */
    ptrdiff_t first, end;
} piece;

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

void piece_buffers_init(piece_buffers *o, const window_plan *plan, ptrdiff_t size, arena *a);

/* Positions [first, first + count), one after another. Those outside the run are missing. */
void read_piece(piece_buffers *o, const piece *p, ptrdiff_t first, ptrdiff_t count, planes inputs);

/* Writes those results of such positions that an element shows, and spoils them. */
void write_piece(piece_buffers *o, const piece *p, ptrdiff_t first, ptrdiff_t count,
                 planes outputs);

/* A byte for each of up to `size` positions of the first line: nonzero at a reset. */
void read_piece_resets(piece_buffers *o, const piece *p, ptrdiff_t first, ptrdiff_t count,
                       char *resets);

/* After a kernel. An overflow is a fault only if some result shows it. */
INLINE void note_outcome(piece_buffers *o, bool is_unsound) {
    o->has_overflowed |= (take_faults() & FAULT_OVERFLOW) != 0;
    o->is_unsound |= is_unsound;
    if (o->has_overflowed && o->is_unsound)
        o->faults |= FAULT_OVERFLOW;
}
