/* Copies of raw items between strided memory and buffers. */
#include "isa/isa.h"
#include "simd/stream.h"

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

/* With both item strides constant, the compiler turns the common patterns into vector code. */
INLINE void copy_sized(char *to, pace t, const char *from, pace f, ptrdiff_t runs, ptrdiff_t items,
                       int size) {
    if (t.item == -size && f.item == size) {
        to += (items - 1) * t.item, from += (items - 1) * f.item;
        t.item = size, f.item = -size;
    }
    pace dense = {t.run, size};
    if (t.item != size)
        copy_runs(to, t, from, f, runs, items, size);
    else if (f.item == size)
        copy_runs(to, dense, from, (pace){f.run, size}, runs, items, size);
    else if (f.item == -size)
        copy_runs(to, dense, from, (pace){f.run, -size}, runs, items, size);
    else if (f.item == 0)
        copy_runs(to, dense, from, (pace){f.run, 0}, runs, items, size);
    else
        copy_runs(to, dense, from, f, runs, items, size);
}

static void copy(char *to, pace t, const char *from, pace f, ptrdiff_t runs, ptrdiff_t items,
                 int size) {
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

static void stream(char *to, const char *from, size_t bytes) {
    size_t done = smaller(-(uintptr_t)to % sizeof(vec), bytes);
    stream_edge(to, from, done);
    for (; done + sizeof(vec) <= bytes; done += sizeof(vec))
        stream_vector(to + done, from + done);
    stream_edge(to + done, from + done, bytes - done);
}

const move_kernels PER_ISA(move) = {copy, swap_bytes, stream};
