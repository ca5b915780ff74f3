/* Copies of raw items between strided memory and buffers. */
#include <stdlib.h>

#include "base/move.h"
#include "base/non_temporal.h"
#include "base/transpose.h"

INLINE void copy_runs(char *restrict to, pace to_pace, const char *restrict from, pace from_pace,
                      ptrdiff_t runs, ptrdiff_t items, int size) {
    for (ptrdiff_t r = 0; r < runs; r++) {
        char *target = to + r * to_pace.run;
        const char *source = from + r * from_pace.run;
        UNROLL_BY(4)
        for (ptrdiff_t i = 0; i < items; i++)
            memcpy(target + i * to_pace.item, source + i * from_pace.item, size);
    }
}

/* From `height` contiguous rows of `width` items to `width` rows of `height`. Squares overlap at
 * the edges. The inner loop follows the rows that lie further apart. */
INLINE void transpose(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                      ptrdiff_t height, ptrdiff_t width, int size) {
    const ptrdiff_t side = SQUARE_BYTES / size;
    bool follows_source = labs(from_step) > labs(to_step);
    ptrdiff_t outer = follows_source ? height : width, inner = follows_source ? width : height;
    pace t = follows_source ? (pace){size, to_step} : (pace){to_step, size};
    pace f = follows_source ? (pace){from_step, size} : (pace){size, from_step};
    for (ptrdiff_t done = 0; done < outer; done += side) {
        ptrdiff_t i = smaller(done, outer - side), last = inner - side;
        char *target = to + i * t.run;
        const char *source = from + i * f.run;
        for (ptrdiff_t j = 0; j < last; j += side)
            transpose_square(target + j * t.item, to_step, source + j * f.item, from_step, size);
        transpose_square(target + last * t.item, to_step, source + last * f.item, from_step, size);
    }
}

INLINE void interleave_bytes(char *restrict to, const char *restrict from, pace f, ptrdiff_t runs,
                             int items) {
    for (ptrdiff_t r = 0; r < runs; r++)
        UNROLLED (i, items)
            to[r * items + i] = from[r * f.run + i * f.item];
}

/* The flags of a vector of rows are too few for a square. Returns false for anything else. */
static bool interleave_flags(char *to, pace t, const char *from, pace f, ptrdiff_t runs,
                             ptrdiff_t items) {
    enum { ROWS = ROWS_AT_ONCE(LANES) };
    if (items != ROWS || t.item != 1 || t.run != ROWS || labs(f.run) != 1)
        return false;
    if (f.run > 0)
        interleave_bytes(to, from, (pace){1, f.item}, runs, ROWS);
    else
        interleave_bytes(to, from, (pace){-1, f.item}, runs, ROWS);
    return true;
}

/* With both item strides constant, the compiler turns the common patterns into vector code. */
INLINE void copy_sized(char *to, pace t, const char *from, pace f, ptrdiff_t runs, ptrdiff_t items,
                       int size) {
    if (size == 1 &&
        (interleave_flags(to, t, from, f, runs, items) ||
         interleave_flags(to, (pace){t.item, t.run}, from, (pace){f.item, f.run}, items, runs)))
        return;
    /* Runs that go down through memory are taken from the last, so that they can be transposed. */
    if (t.run == -size || f.run == -size) {
        to += (runs - 1) * t.run, from += (runs - 1) * f.run;
        t.run = -t.run, f.run = -f.run;
    }
    bool gathers = t.item == size && f.run == size, scatters = t.run == size && f.item == size;
    if ((gathers || scatters) && size < SQUARE_BYTES &&
        smaller(runs, items) * size >= SQUARE_BYTES) {
        transpose(to, gathers ? t.run : t.item, from, gathers ? f.item : f.run,
                  gathers ? items : runs, gathers ? runs : items, size);
        return;
    }
    if (t.item == -size && f.item == size) {
        to += (items - 1) * t.item, from += (items - 1) * f.item;
        t.item = size, f.item = -size;
    }
    pace dense = {t.run, size};
    if (t.item != size)
        copy_runs(to, t, from, f, runs, items, size);
    else if (f.item == -size)
        copy_runs(to, dense, from, (pace){f.run, -size}, runs, items, size);
    else if (f.item == 0)
        copy_runs(to, dense, from, (pace){f.run, 0}, runs, items, size);
    else if (size <= 8 && f.item == 2 * size)
        copy_runs(to, dense, from, (pace){f.run, 2 * size}, runs, items, size);
    else if (size <= 4 && f.item == 3 * size)
        copy_runs(to, dense, from, (pace){f.run, 3 * size}, runs, items, size);
    else
        copy_runs(to, dense, from, f, runs, items, size);
}

/* A short run takes two moves, which may overlap. */
static void copy_contiguous(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                            ptrdiff_t runs, ptrdiff_t bytes) {
    UNROLLED (doublings, 7) {
        const int piece = 1 << doublings;
        for (ptrdiff_t r = 0; bytes >> doublings == 1 && r < runs; r++) {
            memcpy(to + r * to_step, from + r * from_step, piece);
            memcpy(to + r * to_step + bytes - piece, from + r * from_step + bytes - piece, piece);
        }
    }
    for (ptrdiff_t r = 0; bytes >> 7 && r < runs; r++)
        memcpy(to + r * to_step, from + r * from_step, bytes);
}

static void copy(char *to, pace t, const char *from, pace f, ptrdiff_t runs, ptrdiff_t items,
                 int size) {
    if (t.item == size && f.item == size) {
        copy_contiguous(to, t.run, from, f.run, runs, items * size);
        return;
    }
    switch (size) {
    case 1: copy_sized(to, t, from, f, runs, items, 1); break;
    case 2: copy_sized(to, t, from, f, runs, items, 2); break;
    case 4: copy_sized(to, t, from, f, runs, items, 4); break;
    case 8: copy_sized(to, t, from, f, runs, items, 8); break;
    default: copy_sized(to, t, from, f, runs, items, 16);
    }
}

INLINE void swap_sized(char *items, ptrdiff_t count, int size) {
    for (ptrdiff_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, items + i * size, size);
        bits = __builtin_bswap64(bits);
        memcpy(items + i * size, (char *)&bits + sizeof bits - size, size);
    }
}

static void swap_bytes(char *items, ptrdiff_t count, int size) {
    switch (size) {
    case 2: swap_sized(items, count, 2); break;
    case 4: swap_sized(items, count, 4); break;
    case 8: swap_sized(items, count, 8);
    }
}

static void nt_store(char *to, const char *from, size_t bytes) {
    size_t done = smaller(-(uintptr_t)to % sizeof(vec), bytes);
    nt_store_edge(to, from, done);
    for (; done + sizeof(vec) <= bytes; done += sizeof(vec))
        nt_store_vector(to + done, load_bytes(from + done));
    nt_store_edge(to + done, from + done, bytes - done);
}

INLINE void nt_store_reversed_edge(char *to, const char *end, ptrdiff_t bytes, int size) {
    char items[sizeof(vec)];
    for (ptrdiff_t at = 0; at < smaller(bytes, sizeof items); at += size)
        memcpy(items + at, end - at - size, size);
    nt_store_edge(to, items, bytes);
}

INLINE void nt_store_reversed_sized(char *to, const char *from, ptrdiff_t count, int size) {
    ptrdiff_t bytes = count * size, done = smaller(-(uintptr_t)to % sizeof(vec), bytes);
    const char *end = from + bytes;
    nt_store_reversed_edge(to, end, done, size);
    for (; done + (ptrdiff_t)sizeof(vec) <= bytes; done += sizeof(vec))
        nt_store_vector(to + done, reverse_items(load_bytes(end - done - sizeof(vec)), size));
    nt_store_reversed_edge(to + done, end - done, bytes - done, size);
}

static void nt_store_reversed(char *to, const char *from, ptrdiff_t count, int size) {
    switch (size) {
    case 1: nt_store_reversed_sized(to, from, count, 1); break;
    case 2: nt_store_reversed_sized(to, from, count, 2); break;
    case 4: nt_store_reversed_sized(to, from, count, 4); break;
    case 8: nt_store_reversed_sized(to, from, count, 8); break;
    default: nt_store_reversed_sized(to, from, count, 16);
    }
}

const move_kernels PER_ISA(move) = {copy, swap_bytes, nt_store, nt_store_reversed};
