#include "array/transfer.h"

#include <stdlib.h>
#include <string.h>

#include "isa/isa.h"
#include "simd/control.h"

/* A contiguous run shorter than this is not worth a kernel call, or a loop, of its own. */
enum { SHORT_RUN = 24, SHORT_LOOP = 8 };

/* A window as equal runs that are each contiguous in memory. */
typedef struct {
    char *data;
    ptrdiff_t count, items, stride;
} runs;

/* Returns no runs if the window must go through staging. */
INLINE runs find_runs(const view *v, const window *w) {
    if (v->array.swapped)
        return (runs){0};
    const dimension *inner = &v->along->dims[v->along->rank - 1];
    ptrdiff_t step = inner->stride[v->slot], size = size_of(v->array.stored);
    ptrdiff_t start = w->first * step;
    if (v->along->rank > 1) {
        if (w->first % inner->size + w->count > inner->size)
            return (runs){0};
        ptrdiff_t offset[SLOTS];
        space_locate(v->along, w->first, offset);
        start = offset[v->slot];
    }
    runs r = w->by_rows ? (runs){v->array.data + start, w->lines, w->count, v->line_stride}
                        : (runs){v->array.data + start, w->count, w->lines, step};
    if (r.items > 1 && (w->by_rows ? step : v->line_stride) != size)
        return (runs){0};
    if (r.count == 1 || r.stride == r.items * size)
        return (runs){r.data, 1, r.count * r.items, 0};
    return r.items < SHORT_RUN ? (runs){0} : r;
}

source source_in_place(const view *v, const window *w, ptrdiff_t multiple) {
    runs r = find_runs(v, w);
    ptrdiff_t items = run_items(w);
    if (!r.count || items & (multiple - 1))
        return (source){0};
    return (source){r.data, r.count == 1 ? items * size_of(v->array.stored) : r.stride};
}

source reversed_source(const view *v, const window *w, ptrdiff_t multiple) {
    ptrdiff_t step = v->along->dims[0].stride[v->slot];
    if (!w->by_rows || v->along->rank > 1 || step != -size_of(v->array.stored) ||
        v->array.swapped || w->count & (multiple - 1))
        return (source){0};
    return (source){v->array.data + w->first * step, v->line_stride};
}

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

/* One loop of a copy between memory and a buffer. Strides are in bytes. */
typedef struct {
    ptrdiff_t size, memory, buffer;
} loop;

static void copy_nest(char *memory, char *buffer, const loop *loops, int depth, int size,
                      bool outward) {
    if (depth > 2) {
        for (ptrdiff_t i = 0; i < loops->size; i++)
            copy_nest(memory + i * loops->memory, buffer + i * loops->buffer, loops + 1, depth - 1,
                      size, outward);
        return;
    }
    loop outer = depth == 2 ? loops[0] : (loop){.size = 1}, inner = loops[depth - 1];
    pace in_memory = {outer.memory, inner.memory}, in_buffer = {outer.buffer, inner.buffer};
    if (outward)
        isa->move->copy(memory, in_memory, buffer, in_buffer, outer.size, inner.size, size);
    else
        isa->move->copy(buffer, in_buffer, memory, in_memory, outer.size, inner.size, size);
}

/* A short innermost loop is mostly overhead, so the longest takes its place, unless it is one piece
 * of memory. */
static void lengthen_innermost(loop *loops, int depth, int size) {
    loop *inner = &loops[depth - 1], *longest = inner;
    if (inner->size >= SHORT_LOOP || (inner->size > 1 && inner->memory == size && depth == 2))
        return;
    for (loop *l = loops; l < inner; l++)
        if (l->size > longest->size)
            longest = l;
    loop displaced = *inner;
    *inner = *longest;
    *longest = displaced;
}

/* A line may wind through several dimensions, so the window is cut into boxes, each as large as
 * its starting position allows. */
static void copy_window(const view *v, const window *w, char *buffer, bool outward) {
    const space *along = v->along;
    int size = size_of(v->array.stored);
    ptrdiff_t step = w->by_rows ? size : size * w->lines;
    loop across = {w->lines, v->line_stride, w->by_rows ? size * w->count : size};

    for (ptrdiff_t done = 0; done < w->count;) {
        loop nest[MAX_RANK + 2], *end = nest + MAX_RANK + 2, *loops = end;
        if (!w->by_rows && w->lines > 1)
            *--loops = across;
        char *memory = v->array.data;
        ptrdiff_t index = w->first + done, positions = 1;
        bool growing = true;
        for (int d = along->rank - 1; d >= 0; d--) {
            const dimension *dim = &along->dims[d];
            ptrdiff_t at = d ? index % dim->size : index;
            index = d ? index / dim->size : 0;
            memory += at * dim->stride[v->slot];
            if (growing) {
                ptrdiff_t taken = smaller(dim->size - at, (w->count - done) / positions);
                *--loops = (loop){taken, dim->stride[v->slot], positions * step};
                positions *= taken;
                growing = taken == dim->size;
            }
        }
        if (w->by_rows && w->lines > 1)
            *--loops = across;
        lengthen_innermost(loops, end - loops, size);
        copy_nest(memory, buffer + done * step, loops, end - loops, size, outward);
        done += positions;
    }
}

static void swap_if_needed(const view *v, const window *w, char *staging) {
    int parts = parts_of(v->array.stored);
    if (v->array.swapped)
        isa->move->swap_bytes(staging, window_size(w) * parts, size_of(v->array.stored) / parts);
}

void gather(const view *v, const window *w, char *staging) {
    runs r = find_runs(v, w);
    ptrdiff_t bytes = r.items * size_of(v->array.stored);
    for (ptrdiff_t i = 0; i < r.count; i++)
        memcpy(staging + i * bytes, r.data + i * r.stride, bytes);
    if (!r.count)
        copy_window(v, w, staging, false);
    swap_if_needed(v, w, staging);
}

/* Returns false if the window is not made of reversed runs. */
static bool stream_reversed(const view *v, const window *w, const char *items) {
    int size = size_of(v->array.stored);
    source place = reversed_source(v, w, 1);
    if (!place.data || ((uintptr_t)place.data | place.run_stride) % size)
        return false;
    for (ptrdiff_t line = 0; line < w->lines; line++)
        isa->move->stream_reversed((char *)place.data + line * place.run_stride -
                                       (w->count - 1) * size,
                                   items + line * w->count * size, w->count, size);
    return true;
}

void write_items(const view *v, const window *w, char *items, bool streaming) {
    runs r = find_runs(v, w);
    ptrdiff_t bytes = r.items * size_of(v->array.stored);
    for (ptrdiff_t i = 0; i < r.count; i++) {
        if (streaming)
            isa->move->stream(r.data + i * r.stride, items + i * bytes, bytes);
        else
            memcpy(r.data + i * r.stride, items + i * bytes, bytes);
    }
    if (r.count)
        return;
    swap_if_needed(v, w, items);
    if (!streaming || !stream_reversed(v, w, items))
        copy_window(v, w, items, true);
}

INLINE bool is_one_word(format f) { return size_of(f) == sizeof(word) && parts_of(f) == 1; }

void read_window(const view *v, const window *w, planes to, char *staging) {
    format stored = v->array.stored;
    runs r = find_runs(v, w);
    for (ptrdiff_t i = 0; i < r.count; i++)
        isa->convert->widen(planes_at(to, i * r.items), r.data + i * r.stride, r.items, stored);
    if (r.count)
        return;
    gather(v, w, is_one_word(stored) ? (char *)to.data : staging);
    if (!is_one_word(stored))
        isa->convert->widen(to, staging, window_size(w), stored);
}

static void read_floats(const view *v, const window *w, char *to, char *staging) {
    format stored = v->array.stored;
    if (!is_half(stored)) {
        gather(v, w, to);
        return;
    }
    runs r = find_runs(v, w);
    if (!r.count) {
        gather(v, w, staging);
        r = (runs){staging, 1, window_size(w), 0};
    }
    for (ptrdiff_t i = 0; i < r.count; i++)
        isa->convert->widen_halves(to + i * r.items * sizeof(float), r.data + i * r.stride, r.items,
                                   stored);
}

source float_source(const view *v, const window *w, ptrdiff_t multiple, char *buffer,
                    char *staging) {
    source in_place = is_half(v->array.stored) ? (source){0} : source_in_place(v, w, multiple);
    if (in_place.data)
        return in_place;
    read_floats(v, w, buffer, staging);
    /* Garbage in the lanes past the end could overflow, and have the block done again. */
    int size = size_of(floats_of(v->array.stored));
    memset(buffer + window_size(w) * size, 0, PLANE_SLACK * sizeof(word));
    return dense_source(w, buffer, size);
}

static unsigned round_values(planes values, ptrdiff_t count, format to, char *staging) {
    if (to == widest_of(to))
        return 0;
    unsigned faults = isa->convert->narrow(staging, values, count, to);
    isa->convert->widen(values, staging, count, to);
    return faults;
}

unsigned cast_values(planes values, ptrdiff_t count, format from, format to, char *staging) {
    take_faults();
    unsigned faults = isa->convert->change_domain(values, count, from, to);
    /* ml_dtypes casts through float32. */
    if (to == FORMAT_BF16)
        faults |= round_values(values, count, FORMAT_F32, staging);
    faults |= round_values(values, count, to, staging);
    return (faults & FAULT_INVALID) | ((faults | take_faults()) & FAULT_OVERFLOW);
}

unsigned write_window(const view *v, const window *w, planes values, format wide, bool streaming,
                      char *staging) {
    format stored = v->array.stored;
    ptrdiff_t count = window_size(w);
    unsigned faults = 0;
    /* Flags so far come from intermediate values, which the kernels answer for. */
    take_faults();
    if (v->array.cast != stored)
        faults |= round_values(values, count, v->array.cast, staging);
    if (domain_of(stored) != domain_of(wide))
        faults |= isa->convert->change_domain(values, count, wide, stored);

    runs r = find_runs(v, w);
    if (r.count && !streaming) {
        for (ptrdiff_t i = 0; i < r.count; i++)
            faults |= isa->convert->narrow(r.data + i * r.stride, planes_at(values, i * r.items),
                                           r.items, stored);
    } else if (is_one_word(stored)) {
        write_items(v, w, (char *)values.data, streaming);
    } else {
        faults |= isa->convert->narrow(staging, values, count, stored);
        write_items(v, w, staging, streaming);
    }
    return (faults | take_faults()) & FAULT_OVERFLOW;
}
