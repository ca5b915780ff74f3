/* The part of an array that goes through the kernels at one time. */
#pragma once

#include "array/space.h"

/* Positions [first, first + count) of `lines` neighbouring lines. In a buffer it is dense: line
 * after line if `by_rows`, else position after position. */
typedef struct {
    ptrdiff_t first, count, lines;
    bool by_rows;
} slice;

INLINE ptrdiff_t slice_size(const slice *s) { return s->count * s->lines; }

INLINE ptrdiff_t position_step(const slice *s) { return s->by_rows ? 1 : s->lines; }
INLINE ptrdiff_t line_step(const slice *s) { return s->by_rows ? s->count : 1; }

/* A stretch is a contiguous sequence of items. In a buffer that is one line of a slice by rows, or
 * one position of a slice by columns. */
INLINE ptrdiff_t stretch_items(const slice *s) { return s->by_rows ? s->count : s->lines; }

/* Where the stretches of a slice lie, `stride` bytes apart. */
typedef struct {
    const char *data;
    ptrdiff_t stride;
} source;

/* A bundle of lines, as it lies in one array. */
typedef struct {
    operand array; /* `data` is at the start of the first line */
    const space *along;
    slot slot;
    ptrdiff_t line_stride;
} view;

INLINE source dense_source(const slice *s, const void *data, int size) {
    return (source){data, stretch_items(s) * size};
}
