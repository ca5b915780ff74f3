#include "array/transfer.h"

#include <string.h>

#include "base/move.h"

/* A contiguous run shorter than this is not worth a kernel call, or a loop, of its own. */
enum { SHORT_RUN = 24, SHORT_LOOP = 8 };
enum { TRANSPOSED_BYTES = 4096 };

runs find_runs(const view *v, const slice *w) {
    if (v->array.swapped)
        return (runs){0};
    const dimension *inner = &v->along->dims[v->along->rank - 1];
    ptrdiff_t step = inner->stride[v->slot], size = size_of(v->array.stored);
    ptrdiff_t start = w->first * step;
    if (v->along->rank > 1) {
        if (w->first % inner->size + w->count > inner->size)
            return (runs){0};
        start = space_locate(v->along, w->first, v->slot);
    }
    runs r = w->by_rows ? (runs){v->array.data + start, w->lines, w->count, v->line_stride}
                        : (runs){v->array.data + start, w->count, w->lines, step};
    if (r.items > 1 && (w->by_rows ? step : v->line_stride) != size)
        return (runs){0};
    if (r.count == 1 || r.stride == r.items * size)
        return (runs){r.data, 1, r.count * r.items, 0};
    return r.items < SHORT_RUN ? (runs){0} : r;
}

source source_in_place(const view *v, const slice *w, ptrdiff_t multiple) {
    runs r = find_runs(v, w);
    ptrdiff_t items = run_items(w);
    if (!r.count || items & (multiple - 1))
        return (source){0};
    return (source){r.data, r.count == 1 ? items * size_of(v->array.stored) : r.stride};
}

source reversed_source(const view *v, const slice *w, ptrdiff_t multiple) {
    ptrdiff_t step = v->along->dims[0].stride[v->slot];
    if (!w->by_rows || v->along->rank > 1 || step != -size_of(v->array.stored) ||
        v->array.swapped || w->count & (multiple - 1))
        return (source){0};
    return (source){v->array.data + w->first * step, v->line_stride};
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
        move()->copy(memory, in_memory, buffer, in_buffer, outer.size, inner.size, size);
    else
        move()->copy(buffer, in_buffer, memory, in_memory, outer.size, inner.size, size);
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

/* A line may wind through several dimensions, so the slice is cut into boxes, each as large as
 * its starting position allows. */
static void copy_slice(const view *v, const slice *w, char *buffer, bool outward) {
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

static void swap_if_needed(const view *v, const slice *w, char *items) {
    int parts = parts_of(v->array.stored);
    if (v->array.swapped)
        move()->swap_bytes(items, slice_size(w) * parts, size_of(v->array.stored) / parts);
}

void gather(const view *v, const slice *w, char *items) {
    runs r = find_runs(v, w);
    ptrdiff_t bytes = r.items * size_of(v->array.stored);
    for (ptrdiff_t i = 0; i < r.count; i++)
        memcpy(items + i * bytes, r.data + i * r.stride, bytes);
    if (!r.count)
        copy_slice(v, w, items, false);
    swap_if_needed(v, w, items);
}

/* Returns false if the slice is not made of reversed runs. */
static bool nt_store_reversed(const view *v, const slice *w, const char *items) {
    int size = size_of(v->array.stored);
    source place = reversed_source(v, w, 1);
    if (!place.data || ((uintptr_t)place.data | place.run_stride) % size)
        return false;
    for (ptrdiff_t line = 0; line < w->lines; line++)
        move()->nt_store_reversed((char *)place.data + line * place.run_stride -
                                      (w->count - 1) * size,
                                  items + line * w->count * size, w->count, size);
    return true;
}

/* Returns false unless the slice is short rows, end to end in memory, that were taken as columns.
 */
static bool nt_store_transposed(const view *v, const slice *w, const char *items) {
    _Alignas(CACHE_LINE) char rows[TRANSPOSED_BYTES];
    int size = size_of(v->array.stored);
    ptrdiff_t row = w->count * size, most = sizeof rows / row & -8;
    runs r = find_runs(v, &(slice){w->first, w->count, w->lines, true});
    if (w->by_rows || r.count != 1 || !most)
        return false;
    for (ptrdiff_t line = 0; line < w->lines; line += most) {
        ptrdiff_t lines = smaller(most, w->lines - line);
        move()->copy(rows, (pace){row, size}, items + line * size, (pace){size, w->lines * size},
                     lines, w->count, size);
        move()->nt_store(r.data + line * row, rows, lines * row);
    }
    return true;
}

void write_items(const view *v, const slice *w, char *items, bool non_temporal) {
    runs r = find_runs(v, w);
    ptrdiff_t bytes = r.items * size_of(v->array.stored);
    for (ptrdiff_t i = 0; i < r.count; i++) {
        if (non_temporal)
            move()->nt_store(r.data + i * r.stride, items + i * bytes, bytes);
        else
            memcpy(r.data + i * r.stride, items + i * bytes, bytes);
    }
    if (r.count)
        return;
    swap_if_needed(v, w, items);
    if (!non_temporal || !(nt_store_reversed(v, w, items) || nt_store_transposed(v, w, items)))
        copy_slice(v, w, items, true);
}
