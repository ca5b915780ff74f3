#include "array/transfer.h"

#include <string.h>

#include "base/move.h"

/* A contiguous stretch shorter than this is not worth a kernel call, or a loop, of its own. */
enum { SHORT_STRETCH = 24, SHORT_LOOP = 8 };
enum { TRANSPOSED_BYTES = 4096 };

stretches find_stretches(const view *v, const slice *s) {
    if (v->array.swapped)
        return (stretches){0};
    const dimension *inner = &v->along->dims[v->along->rank - 1];
    ptrdiff_t step = inner->stride[v->slot], size = size_of(v->array.stored);
    ptrdiff_t start = s->first * step;
    if (v->along->rank > 1) {
        if (s->first % inner->size + s->count > inner->size)
            return (stretches){0};
        start = space_locate(v->along, s->first, v->slot);
    }
    stretches r = s->by_rows
                      ? (stretches){v->array.data + start, s->lines, s->count, v->line_stride}
                      : (stretches){v->array.data + start, s->count, s->lines, step};
    if (r.items > 1 && (s->by_rows ? step : v->line_stride) != size)
        return (stretches){0};
    if (r.count == 1 || r.stride == r.items * size)
        return (stretches){r.data, 1, r.count * r.items, 0};
    return r.items < SHORT_STRETCH ? (stretches){0} : r;
}

source source_in_place(const view *v, const slice *s, ptrdiff_t multiple) {
    stretches r = find_stretches(v, s);
    ptrdiff_t items = stretch_items(s);
    if (!r.count || items & (multiple - 1))
        return (source){0};
    return (source){r.data, r.count == 1 ? items * size_of(v->array.stored) : r.stride};
}

source reversed_source(const view *v, const slice *s, ptrdiff_t multiple) {
    ptrdiff_t step = v->along->dims[0].stride[v->slot];
    if (!s->by_rows || v->along->rank > 1 || step != -size_of(v->array.stored) ||
        v->array.swapped || s->count & (multiple - 1))
        return (source){0};
    return (source){v->array.data + s->first * step, v->line_stride};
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

/* A short innermost loop is mostly overhead, so the longest loop takes its place. The exception is
 * a loop over contiguous items, which is one quick copy. */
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
static void copy_slice(const view *v, const slice *s, char *buffer, bool outward) {
    const space *along = v->along;
    int size = size_of(v->array.stored);
    ptrdiff_t step = s->by_rows ? size : size * s->lines;
    loop across = {s->lines, v->line_stride, s->by_rows ? size * s->count : size};

    for (ptrdiff_t done = 0; done < s->count;) {
        loop nest[MAX_RANK + 2], *end = nest + MAX_RANK + 2, *loops = end;
        if (!s->by_rows && s->lines > 1)
            *--loops = across;
        char *memory = v->array.data;
        ptrdiff_t index = s->first + done, positions = 1;
        bool growing = true;
        for (int d = along->rank - 1; d >= 0; d--) {
            const dimension *dim = &along->dims[d];
            ptrdiff_t at = d ? index % dim->size : index;
            index = d ? index / dim->size : 0;
            memory += at * dim->stride[v->slot];
            if (growing) {
                ptrdiff_t taken = smaller(dim->size - at, (s->count - done) / positions);
                *--loops = (loop){taken, dim->stride[v->slot], positions * step};
                positions *= taken;
                growing = taken == dim->size;
            }
        }
        if (s->by_rows && s->lines > 1)
            *--loops = across;
        lengthen_innermost(loops, end - loops, size);
        copy_nest(memory, buffer + done * step, loops, end - loops, size, outward);
        done += positions;
    }
}

static void swap_if_needed(const view *v, const slice *s, char *items) {
    int parts = parts_of(v->array.stored);
    if (v->array.swapped)
        move()->swap_bytes(items, slice_size(s) * parts, size_of(v->array.stored) / parts);
}

void gather(const view *v, const slice *s, char *items) {
    stretches r = find_stretches(v, s);
    ptrdiff_t bytes = r.items * size_of(v->array.stored);
    for (ptrdiff_t i = 0; i < r.count; i++)
        memcpy(items + i * bytes, r.data + i * r.stride, bytes);
    if (!r.count)
        copy_slice(v, s, items, false);
    swap_if_needed(v, s, items);
}

/* Returns false if the slice is not made of reversed stretches. */
static bool nt_store_reversed(const view *v, const slice *s, const char *items) {
    int size = size_of(v->array.stored);
    source place = reversed_source(v, s, 1);
    if (!place.data || ((uintptr_t)place.data | place.stride) % size)
        return false;
    for (ptrdiff_t line = 0; line < s->lines; line++)
        move()->nt_store_reversed((char *)place.data + line * place.stride - (s->count - 1) * size,
                                  items + line * s->count * size, s->count, size);
    return true;
}

/* Returns false unless the slice is by columns in the buffer, but is short rows that lie end to end
 * in memory. */
static bool nt_store_transposed(const view *v, const slice *s, const char *items) {
    _Alignas(CACHE_LINE) char rows[TRANSPOSED_BYTES];
    int size = size_of(v->array.stored);
    ptrdiff_t row = s->count * size, most = sizeof rows / row & -8;
    stretches r = find_stretches(v, &(slice){s->first, s->count, s->lines, true});
    if (s->by_rows || r.count != 1 || !most)
        return false;
    for (ptrdiff_t line = 0; line < s->lines; line += most) {
        ptrdiff_t lines = smaller(most, s->lines - line);
        move()->copy(rows, (pace){row, size}, items + line * size, (pace){size, s->lines * size},
                     lines, s->count, size);
        move()->nt_store(r.data + line * row, rows, lines * row);
    }
    return true;
}

void write_items(const view *v, const slice *s, char *items, bool non_temporal) {
    stretches r = find_stretches(v, s);
    ptrdiff_t bytes = r.items * size_of(v->array.stored);
    for (ptrdiff_t i = 0; i < r.count; i++) {
        if (non_temporal)
            move()->nt_store(r.data + i * r.stride, items + i * bytes, bytes);
        else
            memcpy(r.data + i * r.stride, items + i * bytes, bytes);
    }
    if (r.count)
        return;
    swap_if_needed(v, s, items);
    if (!non_temporal || !(nt_store_reversed(v, s, items) || nt_store_transposed(v, s, items)))
        copy_slice(v, s, items, true);
}
