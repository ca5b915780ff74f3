/* Fetches a later block while a kernel computes this one, so that neither waits for the other. */
#pragma once

#include "array/slice.h"

/* The number of items that one prefetch answers for: a cache line of float64. */
enum { PREFETCH_ITEMS = 8 };
enum { PREFETCH_PARTS = 8 };

/* Walks through runs of memory. Addresses are integers because they may leave the array, which a
 * prefetch does not mind. All zeros, it does nothing. */
typedef struct {
    uintptr_t next, run_end;
    ptrdiff_t step, run_bytes, run_stride;
} prefetcher;

INLINE void prefetch_next(prefetcher *p, int count) {
    if (!p->step)
        return;
    UNROLLED (i, count)
        __builtin_prefetch((void *)(p->next + i * p->step), 0, 2);
    p->next += count * p->step;
    if (__builtin_expect(p->next >= p->run_end, 0)) {
        p->run_end += p->run_stride;
        p->next = p->run_end - p->run_bytes;
    }
}

/* Walks through one long run, at least `distance` bytes past `place`. For a CPU that prefers
 * streams, it cuts the run into stretches from `origin`, and walks the parts of one side by side.
 */
prefetcher prefetcher_for_run(const char *origin, uintptr_t place, ptrdiff_t distance,
                              ptrdiff_t item);

/* Aims at the slice `positions` further on or, if it holds whole lines, at the next lines.
 * `origin` is where the whole array starts. */
prefetcher prefetcher_for_next(const view *v, const char *origin, const slice *w,
                               ptrdiff_t positions);

/* A smaller input is likely in the cache already. */
INLINE bool is_worth_prefetching(ptrdiff_t elements, const operand *input) {
    return elements >= (1 << 20) >> __builtin_ctz(size_of(input->stored));
}
