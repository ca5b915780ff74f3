/* Passes over raw items and their flags, which are bytes. */
#pragma once

#include "base/isa.h"

typedef struct {
    /* The C library's copy is several times as slow on some CPUs if `to` lies just after `from`
     * within a page, as a lag's result does. */
    void (*copy)(char *to, const char *from, ptrdiff_t bytes);
    /* Copies items, but writes `item` wherever a flag is set. `to` may be `from`. */
    void (*replace)(char *to, const char *from, const char *flags, const char *item,
                    ptrdiff_t count, int size);
    /* Sets a flag where `set` is nonzero, but not where the optional `unless` is. */
    void (*add_flags)(char *flags, const char *set, const char *unless, ptrdiff_t count);
} item_kernels;

DECLARE_PER_ISA(item_kernels, item_passes)
