/* Carries a slice's raw items, whatever their layout, to and from dense buffers. */
#pragma once

#include "array/slice.h"

/* A slice as equal runs that are each contiguous in memory. */
typedef struct {
    char *data;
    ptrdiff_t count, items, stride;
} runs;

/* Returns no runs if the slice must go through a buffer. */
runs find_runs(const view *v, const slice *w);

/* The slice where it lies, if its runs are contiguous, in native byte order and a multiple of
 * `multiple` items long. If not, `data` is NULL. */
source source_in_place(const view *v, const slice *w, ptrdiff_t multiple);

/* Likewise for rows that run down through memory. `data` is at the first item. */
source reversed_source(const view *v, const slice *w, ptrdiff_t multiple);

/* Copies the slice to dense items of the stored format, in native byte order. */
void gather(const view *v, const slice *w, char *items);

/* The reverse, which may spoil the items. */
void write_items(const view *v, const slice *w, char *items, bool non_temporal);
