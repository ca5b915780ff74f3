/* The piece of an array that goes through the kernels at one time. */
#pragma once

#include "array/space.h"

/* Positions [first, first + count) of `lines` neighbouring lines. In a buffer it is dense: line
 * after line if `by_rows`, else position after position. */
typedef struct {
    ptrdiff_t first, count, lines;
    bool by_rows;
} slice;

INLINE ptrdiff_t slice_size(const slice *w) { return w->count * w->lines; }

INLINE ptrdiff_t position_step(const slice *w) { return w->by_rows ? 1 : w->lines; }
INLINE ptrdiff_t line_step(const slice *w) { return w->by_rows ? w->count : 1; }

/* A run is a stretch that is contiguous in a buffer: a line by rows, a position by columns. */
INLINE ptrdiff_t run_items(const slice *w) { return w->by_rows ? w->count : w->lines; }

/* Where the runs of a slice lie, `run_stride` bytes apart. */
typedef struct {
    const char *data;
    ptrdiff_t run_stride;
} source;

/* One array's side of a bundle of lines. */
typedef struct {
    operand array; /* `data` is at the start of the first line */
    const space *along;
    slot slot;
    ptrdiff_t line_stride;
} view;

INLINE source dense_source(const slice *w, const void *data, int size) {
    return (source){data, run_items(w) * size};
}
