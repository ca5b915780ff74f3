/* Carries a window of an array, whatever its layout, to and from dense buffers. */
#pragma once

#include "array/prefetch.h"
#include "array/space.h"

/* Positions [first, first + count) of `lines` neighbouring lines. In a buffer it is dense: line
 * after line if `by_rows`, else position after position. */
typedef struct {
    ptrdiff_t first, count, lines;
    bool by_rows;
} window;

INLINE ptrdiff_t window_size(const window *w) { return w->count * w->lines; }

INLINE ptrdiff_t position_step(const window *w) { return w->by_rows ? 1 : w->lines; }
INLINE ptrdiff_t line_step(const window *w) { return w->by_rows ? w->count : 1; }

/* A run is a stretch that is contiguous in a buffer: a line by rows, a position by columns. */
INLINE ptrdiff_t run_items(const window *w) { return w->by_rows ? w->count : w->lines; }

/* Where the runs of a window lie, `run_stride` bytes apart. */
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

INLINE source dense_source(const window *w, const void *data, int size) {
    return (source){data, run_items(w) * size};
}

/* A prefetcher for the window `positions` further on or, if it holds whole lines, the next lines.
 */
prefetcher prefetcher_for_next(const view *v, const window *w, ptrdiff_t positions);

/* A smaller input is likely in the cache already. */
INLINE bool is_worth_prefetching(ptrdiff_t elements, const operand *input) {
    return elements >= (1 << 20) / size_of(input->stored);
}

/* In all of these, `staging` has room for the window's items. */

/* The window where it lies, if its runs are contiguous, in native byte order and a multiple of
 * `multiple` items long. If not, `data` is NULL. */
source source_in_place(const view *v, const window *w, ptrdiff_t multiple);

/* Likewise for rows that run down through memory. `data` is at the first item. */
source reversed_source(const view *v, const window *w, ptrdiff_t multiple);

void gather(const view *v, const window *w, char *staging);
/* Writes dense items of the stored format, and may spoil them. */
void write_items(const view *v, const window *w, char *items, bool streaming);

/* Widens the window, without applying the operand's cast. */
void read_window(const view *v, const window *w, planes to, char *staging);

/* An input that fits_floats: in place if `source_in_place` allows, or else in `buffer`. */
source float_source(const view *v, const window *w, ptrdiff_t multiple, char *buffer,
                    char *staging);

/* Casts widened values as `astype` would. Returns the faults. */
unsigned cast_values(planes values, ptrdiff_t count, format from, format to, char *staging);

/* Rounds accumulators of format `wide` into the window, and spoils them. Returns the faults. */
unsigned write_window(const view *v, const window *w, planes values, format wide, bool streaming,
                      char *staging);
