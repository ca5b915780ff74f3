/* Carries a window of an array, whatever its layout, to and from dense buffers. */
#pragma once

#include "array/space.h"

/* Positions [first, first + count) of `lines` neighbouring lines. In a buffer it is dense: line
 * after line if `by_rows`, else position after position. */
typedef struct {
    ptrdiff_t first, count, lines;
    bool by_rows;
} window;

INLINE ptrdiff_t window_size(const window *w) { return w->count * w->lines; }

/* One array's side of a bundle of lines. */
typedef struct {
    operand array; /* `data` is at the start of the first line */
    const space *along;
    slot slot;
    ptrdiff_t line_stride;
} view;

/* In all of these, `staging` has room for the window's items. */

/* The window's address if it already is dense and in native byte order, or else NULL. */
char *dense_address(const view *v, const window *w);

void gather(const view *v, const window *w, char *staging);
void scatter(const view *v, const window *w, char *staging);

/* Widens the window, without applying the operand's cast. */
void read_window(const view *v, const window *w, planes to, char *staging);

/* Casts widened values as `astype` would. Returns the faults. */
unsigned cast_values(planes values, ptrdiff_t count, format from, format to, char *staging);

/* Rounds accumulators of format `wide` into the window, and spoils them. Returns the faults. */
unsigned write_window(const view *v, const window *w, planes values, format wide, bool streaming,
                      char *staging);
