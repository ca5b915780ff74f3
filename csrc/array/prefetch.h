/* Fetches a later block while a kernel computes this one, so that neither waits for the other. */
#pragma once

#include "array/slice.h"

/* The number of items that one prefetch answers for: a cache line of float64. */
enum { PREFETCH_ITEMS = 8 };
enum { PREFETCH_PARTS = 8 };

/* Walks through evenly spaced stretches of memory. Addresses are integers because they may leave
 * the array, which a prefetch does not mind. A prefetcher of all zeros does nothing. */
typedef struct {
    uintptr_t next, stretch_end;
    ptrdiff_t step, stretch_bytes, stride;
} prefetcher;

INLINE void prefetch_next(prefetcher *p, int count) {
    if (!p->step)
        return;
    UNROLLED (i, count)
        __builtin_prefetch((void *)(p->next + i * p->step), 0, 2);
    p->next += count * p->step;
    if (__builtin_expect(p->next >= p->stretch_end, 0)) {
        p->stretch_end += p->stride;
        p->next = p->stretch_end - p->stretch_bytes;
    }
}

/* Walks through one long stretch, at least `distance` bytes past `place`. Some CPUs fetch faster
 * from several pages at once. For those it cuts the stretch into regions, counted from `origin`,
 * and walks the parts of a region side by side. */
prefetcher prefetcher_for_stretch(const char *origin, uintptr_t place, ptrdiff_t distance,
                                  ptrdiff_t item);

/* Aims at the slice that lies `positions` further on. If the slice holds whole lines, it aims at
 * the next lines instead. `origin` is where the whole array starts. */
prefetcher prefetcher_for_next(const view *v, const char *origin, const slice *s,
                               ptrdiff_t positions);

/* A smaller input is likely in the cache already. */
INLINE bool is_worth_prefetching(ptrdiff_t elements, const operand *input) {
    return elements >= (1 << 20) >> __builtin_ctz(size_of(input->stored));
}
