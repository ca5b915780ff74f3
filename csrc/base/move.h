/* Kernels that move raw items. No pointer needs alignment. */
#pragma once

#include "base/isa.h"

/* How many rows are read side by side. The CPU's prefetcher cannot follow many more. */
#define ROWS_AT_ONCE(lanes) ((lanes) < 4 ? 4 : (lanes))

/* Strides in bytes through a two-level loop. */
typedef struct {
    ptrdiff_t outer, inner;
} pace;

typedef struct {
    void (*copy)(char *to, pace to_pace, const char *from, pace from_pace, ptrdiff_t rows,
                 ptrdiff_t items, int size);
    void (*swap_bytes)(char *items, ptrdiff_t count, int size);
    /* A memcpy with non-temporal stores. The thread must call fence_non_temporal before another
     * reads the result. */
    void (*nt_store)(char *to, const char *from, size_t bytes);
    /* The same with the items in reverse order. `to` is a multiple of `size`. */
    void (*nt_store_reversed)(char *to, const char *from, ptrdiff_t count, int size);
} move_kernels;

DECLARE_PER_ISA(move_kernels, move)

/* The address is an integer because it may leave the array, which a prefetch does not mind. */
INLINE void prefetch_bytes(uintptr_t from, ptrdiff_t bytes) {
    for (ptrdiff_t at = 0; at < bytes; at += CACHE_LINE)
        __builtin_prefetch((void *)(from + at), 0, 2);
}
