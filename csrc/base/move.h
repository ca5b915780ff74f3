/* Kernels that move raw items. No pointer needs alignment. */
#pragma once

#include "base/isa.h"

/* The rows that are taken together. More would be more streams than the CPU prefetches well. */
#define ROWS_AT_ONCE(lanes) ((lanes) < 4 ? 4 : (lanes))

/* Strides in bytes through a two-level loop. */
typedef struct {
    ptrdiff_t run, item;
} pace;

typedef struct {
    void (*copy)(char *to, pace to_pace, const char *from, pace from_pace, ptrdiff_t runs,
                 ptrdiff_t items, int size);
    void (*swap_bytes)(char *items, ptrdiff_t count, int size);
    /* memcpy past the cache. The thread calls fence_non_temporal before others read. */
    void (*nt_store)(char *to, const char *from, size_t bytes);
    /* The same with the items in reverse order. `to` is a multiple of `size`. */
    void (*nt_store_reversed)(char *to, const char *from, ptrdiff_t count, int size);
} move_kernels;

DECLARE_PER_ISA(move_kernels, move)
