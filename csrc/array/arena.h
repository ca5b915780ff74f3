/* Hands out a thread's scratch memory. With no `base`, it only adds up how much is needed. */
#pragma once

#include "base/format.h"

typedef struct {
    word *base;
    ptrdiff_t used;
} arena;

/* Rounds up to whole cache lines, and adds the slack into which a kernel's last vector may
 * spill. */
INLINE ptrdiff_t padded(size_t words) { return (words + 2 * PLANE_SLACK - 1) & -PLANE_SLACK; }

/* Each plane has room for `margin` words in front of it. */
INLINE planes take_planes(arena *a, int count, ptrdiff_t words, ptrdiff_t margin) {
    planes p = {a->base ? a->base + a->used + margin : NULL, margin + padded(words)};
    a->used += count * p.pitch;
    return p;
}

INLINE char *take_bytes(arena *a, size_t bytes) {
    return (char *)take_planes(a, 1, bytes / sizeof(word), 0).data;
}
