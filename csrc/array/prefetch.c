#include "array/prefetch.h"

#include <stdlib.h>

#include "base/isa.h"

/* A region is as long as a tile, so that one thread does not fetch another's items. */
enum { REGION_ITEMS = 8192 };

static prefetcher across_stretches(uintptr_t start, ptrdiff_t apart, ptrdiff_t item) {
    ptrdiff_t span = PREFETCH_PARTS * apart;
    return (prefetcher){start, start + span, apart, span, PREFETCH_ITEMS * item};
}

prefetcher prefetcher_for_stretch(const char *origin, uintptr_t place, ptrdiff_t distance,
                                  ptrdiff_t item) {
    if (!isa.prefetches_in_parts || !item)
        return (prefetcher){place + distance, UINTPTR_MAX, PREFETCH_ITEMS * item, 0, 0};
    ptrdiff_t region = REGION_ITEMS * item;
    place += distance < 0 ? smaller(distance, -region) : larger(distance, region);
    ptrdiff_t within = (ptrdiff_t)(place - (uintptr_t)origin - (distance < 0) * item) % region;
    within += within < 0 ? region : 0;
    return across_stretches(place - within + within / PREFETCH_PARTS, region / PREFETCH_PARTS,
                            item);
}

prefetcher prefetcher_for_next(const view *v, const char *origin, const slice *s,
                               ptrdiff_t positions) {
    if (v->along->rank > 1)
        return (prefetcher){0};
    ptrdiff_t step = v->along->dims[0].stride[v->slot];
    bool has_whole_lines = s->count == v->along->dims[0].size;
    ptrdiff_t distance = has_whole_lines ? s->lines * v->line_stride : positions * step;
    /* It goes up through memory, whichever way the kernel goes. */
    uintptr_t start = (uintptr_t)v->array.data + s->first * step;
    start += smaller(0, (s->count - 1) * step) + smaller(0, (s->lines - 1) * v->line_stride);
    bool goes_along = s->lines == 1 || (s->count > 1 && llabs(step) < llabs(v->line_stride));
    ptrdiff_t items = goes_along ? s->count : s->lines;
    ptrdiff_t item = llabs(goes_along ? step : v->line_stride), bytes = items * item;
    ptrdiff_t stride = llabs(goes_along ? v->line_stride : step);
    bool is_one_stretch = stride == bytes || items == slice_size(s);
    if (is_one_stretch && llabs(distance) % larger(1, slice_size(s) * item) == 0)
        return prefetcher_for_stretch(origin, start, distance, item);
    start += distance;
    if (isa.prefetches_in_parts && slice_size(s) == PREFETCH_PARTS * items)
        return across_stretches(start, stride, item);
    return (prefetcher){start, start + bytes, PREFETCH_ITEMS * item, bytes, stride};
}
