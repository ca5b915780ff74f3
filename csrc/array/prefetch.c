#include "array/prefetch.h"

#include <stdlib.h>

#include "base/isa.h"

/* A stretch is as long as a tile, so that a thread fetches none of another's. */
enum { STRETCH_ITEMS = 8192 };

static prefetcher across_runs(uintptr_t start, ptrdiff_t apart, ptrdiff_t item) {
    ptrdiff_t span = PREFETCH_PARTS * apart;
    return (prefetcher){start, start + span, apart, span, PREFETCH_ITEMS * item};
}

prefetcher prefetcher_for_run(const char *origin, uintptr_t place, ptrdiff_t distance,
                              ptrdiff_t item) {
    if (!isa.prefetches_in_parts || !item)
        return (prefetcher){place + distance, UINTPTR_MAX, PREFETCH_ITEMS * item, 0, 0};
    ptrdiff_t stretch = STRETCH_ITEMS * item;
    place += distance < 0 ? smaller(distance, -stretch) : larger(distance, stretch);
    ptrdiff_t within = (ptrdiff_t)(place - (uintptr_t)origin - (distance < 0) * item) % stretch;
    within += within < 0 ? stretch : 0;
    return across_runs(place - within + within / PREFETCH_PARTS, stretch / PREFETCH_PARTS, item);
}

prefetcher prefetcher_for_next(const view *v, const char *origin, const slice *w,
                               ptrdiff_t positions) {
    if (v->along->rank > 1)
        return (prefetcher){0};
    ptrdiff_t step = v->along->dims[0].stride[v->slot];
    bool has_whole_lines = w->count == v->along->dims[0].size;
    ptrdiff_t distance = has_whole_lines ? w->lines * v->line_stride : positions * step;
    /* It goes up through memory, whichever way the kernel goes. */
    uintptr_t start = (uintptr_t)v->array.data + w->first * step;
    start += smaller(0, (w->count - 1) * step) + smaller(0, (w->lines - 1) * v->line_stride);
    bool runs_along = w->lines == 1 || (w->count > 1 && labs(step) < labs(v->line_stride));
    ptrdiff_t items = runs_along ? w->count : w->lines;
    ptrdiff_t item = labs(runs_along ? step : v->line_stride), bytes = items * item;
    ptrdiff_t run_stride = labs(runs_along ? v->line_stride : step);
    bool is_one_run = run_stride == bytes || items == slice_size(w);
    if (is_one_run && labs(distance) % larger(1, slice_size(w) * item) == 0)
        return prefetcher_for_run(origin, start, distance, item);
    start += distance;
    if (isa.prefetches_in_parts && slice_size(w) == PREFETCH_PARTS * items)
        return across_runs(start, run_stride, item);
    return (prefetcher){start, start + bytes, PREFETCH_ITEMS * item, bytes, run_stride};
}
