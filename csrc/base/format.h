/* The element types that have native kernels, and the wide form in which kernels see them. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))
#define UNUSED __attribute__((unused))
#define PRAGMA(text) _Pragma(#text)
#define UNROLL_BY(times) PRAGMA(GCC unroll times)
/* For a loop whose count is a constant once it is inlined. Clang must not unroll it before then. */
#ifdef __clang__
#define UNROLL PRAGMA(clang loop unroll(full))
#else
#define UNROLL UNROLL_BY(16)
#endif

#define UNROLLED(i, count)                                                                         \
    UNROLL                                                                                         \
    for (int i = 0, i##_end = (count); i < i##_end; i++)

typedef enum {
    FORMAT_BOOL,
    FORMAT_I8,
    FORMAT_I16,
    FORMAT_I32,
    FORMAT_I64,
    FORMAT_U8,
    FORMAT_U16,
    FORMAT_U32,
    FORMAT_U64,
    FORMAT_F16,
    FORMAT_BF16,
    FORMAT_F32,
    FORMAT_F64,
    FORMAT_C64,
    FORMAT_C128,
    FORMATS
} format;

/* The accumulator of a format: int64, uint64, float64, or two float64. */
typedef enum { SIGNED, UNSIGNED, REAL, COMPLEX, DOMAINS } domain;

static const struct {
    int size;
    domain domain;
} format_traits[FORMATS] = {
    [FORMAT_BOOL] = {1, SIGNED},  [FORMAT_I8] = {1, SIGNED},    [FORMAT_I16] = {2, SIGNED},
    [FORMAT_I32] = {4, SIGNED},   [FORMAT_I64] = {8, SIGNED},   [FORMAT_U8] = {1, UNSIGNED},
    [FORMAT_U16] = {2, UNSIGNED}, [FORMAT_U32] = {4, UNSIGNED}, [FORMAT_U64] = {8, UNSIGNED},
    [FORMAT_F16] = {2, REAL},     [FORMAT_BF16] = {2, REAL},    [FORMAT_F32] = {4, REAL},
    [FORMAT_F64] = {8, REAL},     [FORMAT_C64] = {8, COMPLEX},  [FORMAT_C128] = {16, COMPLEX},
};

INLINE int size_of(format f) { return format_traits[f].size; }
INLINE domain domain_of(format f) { return format_traits[f].domain; }
INLINE bool is_integer(format f) { return domain_of(f) == SIGNED || domain_of(f) == UNSIGNED; }
INLINE bool is_half(format f) { return f == FORMAT_F16 || f == FORMAT_BF16; }
INLINE int parts_of(format f) { return domain_of(f) == COMPLEX ? 2 : 1; }

INLINE format widest_of(format f) {
    static const format widest[DOMAINS] = {FORMAT_I64, FORMAT_U64, FORMAT_F64, FORMAT_C128};
    return widest[domain_of(f)];
}

INLINE format floats_of(format f) { return domain_of(f) == COMPLEX ? FORMAT_C64 : FORMAT_F32; }

/* Eight bytes of an accumulator. Integers and masks travel as bit patterns. */
typedef double word;
typedef uint64_t integer_word __attribute__((may_alias));

typedef union {
    word real;
    int64_t integer;
} word_bits;

INLINE word word_of(int64_t integer) { return (word_bits){.integer = integer}.real; }
INLINE int64_t bits_of(word real) { return (word_bits){.real = real}.integer; }

/* Datetimes and timedeltas are int64 counts of their unit. This count marks a missing one. */
#define NAT INT64_MIN

/* The ends of a format's range, as words of its accumulator. */
static inline word highest_of(format f) {
    if (!is_integer(f))
        return INFINITY;
    int unused_bits = f == FORMAT_BOOL ? 63 : 64 - 8 * size_of(f) + (domain_of(f) == SIGNED);
    return word_of((int64_t)(UINT64_MAX >> unused_bits));
}

static inline word lowest_of(format f) {
    if (!is_integer(f))
        return -INFINITY;
    return f == FORMAT_BOOL || domain_of(f) == UNSIGNED ? 0 : word_of(~bits_of(highest_of(f)));
}

/* Arrays of words, `pitch` apart: one for each part of a value, such as real and imaginary. */
typedef struct {
    word *data;
    ptrdiff_t pitch;
} planes;

/* Kernels may read and write this many words past the end of a plane. */
enum { PLANE_SLACK = 8 };

INLINE word *plane(planes p, int part) { return p.data + part * p.pitch; }
INLINE planes planes_from(planes p, int part) { return (planes){plane(p, part), p.pitch}; }
INLINE planes planes_at(planes p, ptrdiff_t index) { return (planes){p.data + index, p.pitch}; }

enum { CACHE_LINE = 64, CACHE_SET_SPAN = 4096, MAX_ITEM_SIZE = 16 };

INLINE ptrdiff_t smaller(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }
INLINE ptrdiff_t larger(ptrdiff_t a, ptrdiff_t b) { return a > b ? a : b; }
INLINE ptrdiff_t divide_up(ptrdiff_t a, ptrdiff_t b) { return (a + b - 1) / b; }
INLINE ptrdiff_t round_up(ptrdiff_t a, ptrdiff_t b) { return divide_up(a, b) * b; }
