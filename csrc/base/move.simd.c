/* Copies of raw items between strided memory and buffers. */
#include <stdlib.h>

#include "base/move.h"
#include "base/non_temporal.h"
#include "base/transpose.h"

INLINE void copy_rows(char *restrict to, pace to_pace, const char *restrict from, pace from_pace,
                      ptrdiff_t rows, ptrdiff_t items, int size) {
    for (ptrdiff_t r = 0; r < rows; r++) {
        char *target = to + r * to_pace.outer;
        const char *source = from + r * from_pace.outer;
        UNROLL_BY(4)
        for (ptrdiff_t i = 0; i < items; i++)
            memcpy(target + i * to_pace.inner, source + i * from_pace.inner, size);
    }
}

/* Between many short rows and a few long ones. The short ones go in the order of
 * memory, several at a time. Callers go on to the rows that follow, but pause in between, which
 * stops the CPU's own prefetching. */
INLINE void transpose_short_rows(char *shorts, ptrdiff_t short_step, char *longs,
                                 ptrdiff_t long_step, ptrdiff_t rows, ptrdiff_t items, int size,
                                 bool outward) {
    const ptrdiff_t side = SQUARE_BYTES / size, several = larger(side, 8);
    for (ptrdiff_t first = 0; first < rows; first += several) {
        ptrdiff_t row = smaller(first, rows - several);
        prefetch_bytes((uintptr_t)shorts + (first + rows) * short_step, several * short_step);
        for (ptrdiff_t done = 0; done < items; done += side) {
            ptrdiff_t item = smaller(done, items - side);
            char *a = shorts + row * short_step + item * size,
                 *b = longs + item * long_step + row * size;
            UNROLLED (k, several / side) {
                if (outward)
                    transpose_square(a, short_step, b, long_step, size);
                else
                    transpose_square(b, long_step, a, short_step, size);
                a += side * short_step, b += SQUARE_BYTES;
            }
        }
    }
}

/* From `height` contiguous rows of `width` items to `width` rows of `height`. Squares overlap at
 * the edges. The inner loop follows the rows that lie further apart, unless that would sweep
 * through many short rows again and again. */
INLINE void transpose(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                      ptrdiff_t height, ptrdiff_t width, int size) {
    enum { SHORT_ROW_BYTES = 512, CACHED_BYTES = 4096 };
    const ptrdiff_t side = SQUARE_BYTES / size;
    bool follows_source = llabs(from_step) > llabs(to_step);
    ptrdiff_t outer = follows_source ? height : width, inner = follows_source ? width : height;
    ptrdiff_t near = smaller(llabs(from_step), llabs(to_step));
    if (near < SHORT_ROW_BYTES && inner * near > CACHED_BYTES && inner > outer) {
        if (follows_source)
            transpose_short_rows(to, to_step, (char *)from, from_step, inner, outer, size, true);
        else
            transpose_short_rows((char *)from, from_step, to, to_step, inner, outer, size, false);
        return;
    }
    pace t = follows_source ? (pace){size, to_step} : (pace){to_step, size};
    pace f = follows_source ? (pace){from_step, size} : (pace){size, from_step};
    for (ptrdiff_t done = 0; done < outer; done += side) {
        ptrdiff_t i = smaller(done, outer - side), last = inner - side;
        char *target = to + i * t.outer;
        const char *source = from + i * f.outer;
        for (ptrdiff_t j = 0; j < last; j += side)
            transpose_square(target + j * t.inner, to_step, source + j * f.inner, from_step, size);
        transpose_square(target + last * t.inner, to_step, source + last * f.inner, from_step,
                         size);
    }
}

INLINE void interleave_bytes(char *restrict to, const char *restrict from, pace f, ptrdiff_t rows,
                             int items) {
    for (ptrdiff_t r = 0; r < rows; r++)
        UNROLLED (i, items)
            to[r * items + i] = from[r * f.outer + i * f.inner];
}

/* Transposes the flag bytes of one vector of rows, which are too few to fill a square. Returns
 * false for any other copy. */
static bool interleave_flags(char *to, pace t, const char *from, pace f, ptrdiff_t rows,
                             ptrdiff_t items) {
    enum { ROWS = ROWS_AT_ONCE(LANES) };
    if (items != ROWS || t.inner != 1 || t.outer != ROWS || llabs(f.outer) != 1)
        return false;
    if (f.outer > 0)
        interleave_bytes(to, from, (pace){1, f.inner}, rows, ROWS);
    else
        interleave_bytes(to, from, (pace){-1, f.inner}, rows, ROWS);
    return true;
}

/* With both item strides constant, the compiler turns the common patterns into vector code. */
INLINE void copy_sized(char *to, pace t, const char *from, pace f, ptrdiff_t rows, ptrdiff_t items,
                       int size) {
    if (size == 1 && (interleave_flags(to, t, from, f, rows, items) ||
                      interleave_flags(to, (pace){t.inner, t.outer}, from, (pace){f.inner, f.outer},
                                       items, rows)))
        return;
    /* Rows that go down through memory are taken from the last, so that they can be transposed. */
    if (t.outer == -size || f.outer == -size) {
        to += (rows - 1) * t.outer, from += (rows - 1) * f.outer;
        t.outer = -t.outer, f.outer = -f.outer;
    }
    bool gathers = t.inner == size && f.outer == size,
         scatters = t.outer == size && f.inner == size;
    if ((gathers || scatters) && size < SQUARE_BYTES &&
        smaller(rows, items) * size >= SQUARE_BYTES) {
        transpose(to, gathers ? t.outer : t.inner, from, gathers ? f.inner : f.outer,
                  gathers ? items : rows, gathers ? rows : items, size);
        return;
    }
    if (t.inner == -size && f.inner == size) {
        to += (items - 1) * t.inner, from += (items - 1) * f.inner;
        t.inner = size, f.inner = -size;
    }
    pace dense = {t.outer, size};
    if (t.inner != size)
        copy_rows(to, t, from, f, rows, items, size);
    else if (f.inner == -size)
        copy_rows(to, dense, from, (pace){f.outer, -size}, rows, items, size);
    else if (f.inner == 0)
        copy_rows(to, dense, from, (pace){f.outer, 0}, rows, items, size);
    else if (size <= 8 && f.inner == 2 * size)
        copy_rows(to, dense, from, (pace){f.outer, 2 * size}, rows, items, size);
    else if (size <= 4 && f.inner == 3 * size)
        copy_rows(to, dense, from, (pace){f.outer, 3 * size}, rows, items, size);
    else
        copy_rows(to, dense, from, f, rows, items, size);
}

/* A short row takes two moves, which may overlap. */
static void copy_contiguous(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                            ptrdiff_t rows, ptrdiff_t bytes) {
    UNROLLED (doublings, 7) {
        const int width = 1 << doublings;
        for (ptrdiff_t r = 0; bytes >> doublings == 1 && r < rows; r++) {
            memcpy(to + r * to_step, from + r * from_step, width);
            memcpy(to + r * to_step + bytes - width, from + r * from_step + bytes - width, width);
        }
    }
    for (ptrdiff_t r = 0; bytes >> 7 && r < rows; r++)
        memcpy(to + r * to_step, from + r * from_step, bytes);
}

static void copy(char *to, pace t, const char *from, pace f, ptrdiff_t rows, ptrdiff_t items,
                 int size) {
    if (t.inner == size && f.inner == size) {
        copy_contiguous(to, t.outer, from, f.outer, rows, items * size);
        return;
    }
    switch (size) {
    case 1: copy_sized(to, t, from, f, rows, items, 1); break;
    case 2: copy_sized(to, t, from, f, rows, items, 2); break;
    case 4: copy_sized(to, t, from, f, rows, items, 4); break;
    case 8: copy_sized(to, t, from, f, rows, items, 8); break;
    default: copy_sized(to, t, from, f, rows, items, 16);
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
