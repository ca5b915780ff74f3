/* Carries a slice's raw items, whatever their layout, to and from dense buffers. */
#pragma once

#include "array/slice.h"

/* A slice as equal stretches that are each contiguous in memory. */
typedef struct {
    char *data;
    ptrdiff_t count, items, stride;
} stretches;

/* Returns a count of 0 if the slice must go through a buffer. */
stretches find_stretches(const view *v, const slice *s);

/* The slice where it lies, if its stretches are contiguous, in native byte order and a multiple of
 * `multiple` items long. If not, `data` is NULL. */
source source_in_place(const view *v, const slice *s, ptrdiff_t multiple);

/* As source_in_place, for rows that go down through memory. `data` is at the first item. */
source reversed_source(const view *v, const slice *s, ptrdiff_t multiple);

/* Copies the slice to dense items of the stored format, in native byte order. */
void gather(const view *v, const slice *s, char *items);

/* Copies dense items to the slice. It may overwrite the items. */
void write_items(const view *v, const slice *s, char *items, bool non_temporal);
