/* Kernels that move and convert items. No pointer needs alignment. */
#pragma once

#include "array/format.h"

/* Strides in bytes through a two-level loop. */
typedef struct {
    ptrdiff_t run, item;
} pace;

typedef struct {
    /* Contiguous items to their accumulator's planes. */
    void (*widen)(planes to, const char *from, ptrdiff_t count, format f);
    /* The reverse, with one rounding. Returns the faults that the CPU does not flag itself. */
    unsigned (*narrow)(char *to, planes from, ptrdiff_t count, format f);
    void (*widen_halves)(char *floats, const char *halves, ptrdiff_t count, format f);
    /* Re-expresses widened `from` values in the domain of `to`, ready for `narrow`. */
    unsigned (*change_domain)(planes values, ptrdiff_t count, format from, format to);
} convert_kernels;

typedef struct {
    void (*copy)(char *to, pace to_pace, const char *from, pace from_pace, ptrdiff_t runs,
                 ptrdiff_t items, int size);
    void (*swap_bytes)(char *items, ptrdiff_t count, int size);
    /* memcpy past the cache. The thread calls finish_streaming before others read. */
    void (*stream)(char *to, const char *from, size_t bytes);
    /* The same with the items in reverse order. `to` is a multiple of `size`. */
    void (*stream_reversed)(char *to, const char *from, ptrdiff_t count, int size);
} move_kernels;
