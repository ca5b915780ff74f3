#include "array/prefetch.h"

#include <stdlib.h>

prefetcher prefetcher_for_next(const view *v, const window *w, ptrdiff_t positions) {
    if (v->along->rank > 1)
        return (prefetcher){0};
    ptrdiff_t step = v->along->dims[0].stride[v->slot];
    uintptr_t start = (uintptr_t)v->array.data;
    start += w->count == v->along->dims[0].size ? w->lines * v->line_stride
                                                : (w->first + positions) * step;
    start += smaller(0, (w->count - 1) * step) + smaller(0, (w->lines - 1) * v->line_stride);
    /* It goes up through memory, whichever way the kernel goes. */
    bool runs_along = w->lines == 1 || (w->count > 1 && labs(step) < labs(v->line_stride));
    ptrdiff_t items = runs_along ? w->count : w->lines;
    ptrdiff_t item = labs(runs_along ? step : v->line_stride), bytes = items * item;
    ptrdiff_t run_stride = labs(runs_along ? v->line_stride : step);
    if (run_stride == bytes || items == window_size(w))
        return (prefetcher){start, UINTPTR_MAX, PREFETCH_ITEMS * item, 0, 0};
    return (prefetcher){start, start + bytes, PREFETCH_ITEMS * item, bytes, run_stride};
}
