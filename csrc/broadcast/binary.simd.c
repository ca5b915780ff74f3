#include "base/floats.h"
#include "base/half.h"
#include "broadcast/kernels.h"

typedef vec vector_function(vec a, vec b);

INLINE void apply_once(vector_function *f, format items, char *out, const char *a, const char *b,
                       float_ints *faults) {
    if (is_half(items)) {
        store_halves(out, (floats)f((vec)load_halves(a, items), (vec)load_halves(b, items)), items,
                     faults);
    } else if (items == FORMAT_C64) {
        store_floats(out, f(load_floats(a), load_floats(b)));
    } else {
        vec result = f(load_bytes(a), load_bytes(b));
        memcpy(out, &result, sizeof result);
    }
}

/* For less than a vector. Spare lanes repeat the last item, so they raise no new fault. */
INLINE void apply_to_few(vector_function *f, format items, char *out, const char *a, const char *b,
                         ptrdiff_t bytes, ptrdiff_t step, float_ints *faults) {
    const ptrdiff_t size = size_of(items);
    char left[sizeof(vec)], right[sizeof(vec)];
    for (ptrdiff_t i = 0; i < step; i += size) {
        memcpy(left + i, a + smaller(i, bytes - size), size);
        memcpy(right + i, b + smaller(i, bytes - size), size);
    }
    apply_once(f, items, left, left, right, faults);
    memcpy(out, left, bytes);
}

/* Stores are aligned, but for the two ends. Those overlap the rest, and `out` may be an input, so
 * each is computed before its neighbour is stored. */
INLINE unsigned apply(vector_function *f, format items, char *out, const char *a, const char *b,
                      ptrdiff_t bytes, prefetcher ahead[2]) {
    const ptrdiff_t step = sizeof(vec) >> is_widened(items), last = bytes - step;
    float_ints faults = {0};
    if (last < 0) {
        apply_to_few(f, items, out, a, b, bytes, step, &faults);
        return merge_faults(faults);
    }
    char head[sizeof(vec)], tail[sizeof(vec)];
    apply_once(f, items, head, a, b, &faults);
    ptrdiff_t at = step - ((uintptr_t)out % step & -size_of(items));
    for (const ptrdiff_t clear = last - step + 1; at < clear;) {
        ptrdiff_t end = ahead ? smaller(at + PREFETCH_PARTS * CACHE_LINE, clear) : clear;
        for (int k = 0; ahead && k < 2; k++)
            prefetch_next(&ahead[k], PREFETCH_PARTS);
        UNROLL_BY(2)
        for (; at < end; at += step)
            apply_once(f, items, out + at, a + at, b + at, &faults);
    }
    apply_once(f, items, tail, a + last, b + last, &faults);
    if (at < last)
        apply_once(f, items, out + at, a + at, b + at, &faults);
    memcpy(out, head, step);
    memcpy(out + last, tail, step);
    return merge_faults(faults);
}

#define DEFINE_KERNEL(name, function, items)                                                       \
    static unsigned name(char *out, const char *a, const char *b, ptrdiff_t bytes,                 \
                         prefetcher ahead[2]) {                                                    \
        return apply(function, FORMAT_##items, out, a, b, bytes, ahead);                           \
    }

/* `expression` is in terms of `a` and `b`, vectors of `item`. */
#define DEFINE_BINARY(name, items, item, expression)                                               \
    INLINE vec name##_vectors(vec left, vec right) {                                               \
        typedef item lanes __attribute__((vector_size(sizeof(vec))));                              \
        lanes a = (lanes)left, b = (lanes)right;                                                   \
        return (vec)(expression);                                                                  \
    }                                                                                              \
    DEFINE_KERNEL(name, name##_vectors, items)

#define DEFINE_SUMS(items, item)                                                                   \
    DEFINE_BINARY(add_##items, items, item, a + b)                                                 \
    DEFINE_BINARY(subtract_##items, items, item, a - b)

#define DEFINE_RING(items, item)                                                                   \
    DEFINE_SUMS(items, item) DEFINE_BINARY(multiply_##items, items, item, (a) * b)

#define DEFINE_FIELD(items, item)                                                                  \
    DEFINE_RING(items, item) DEFINE_BINARY(divide_##items, items, item, a / b)

/* Unsigned arithmetic wraps, and has the bits of signed arithmetic. */
DEFINE_SUMS(U8, uint8_t)
/* x86 multiplies no bytes. Taking them in pairs saves unpacking them. */
DEFINE_BINARY(multiply_U8, U8, uint16_t, ((a)*b & 0xff) | (a >> 8) * (b & 0xff00))
DEFINE_RING(U16, uint16_t)
DEFINE_RING(U32, uint32_t)
DEFINE_RING(U64, uint64_t)
DEFINE_FIELD(F16, float)
DEFINE_FIELD(BF16, float)
DEFINE_FIELD(F32, float)
DEFINE_FIELD(F64, double)
DEFINE_BINARY(either, BOOL, int8_t, ((a | b) != 0) & 1)
DEFINE_BINARY(both, BOOL, int8_t, (a != 0) & (b != 0) & 1)

/* Complex numbers lie in pairs of lanes. */
INLINE vec real_parts(vec z) { return permute(z, lane_numbers() & ~1); }
INLINE vec imaginary_parts(vec z) { return permute(z, lane_numbers() | 1); }
INLINE vec times_minus_i(vec z) {
    return (vec)((uvec)permute(z, lane_numbers() ^ 1) ^ (uvec)lane_numbers() << 63);
}

INLINE vec complex_product(vec a, vec b) {
    return a * real_parts(b) - times_minus_i(a) * imaginary_parts(b);
}

/* Compares sizes as integers, since a comparison of floats would flag a NaN. */
INLINE mask exceeds(vec a, vec b) { return (ivec)magnitude(a) > (ivec)magnitude(b); }

/* A power of two that moves `z` away from the ends of the range. */
INLINE vec safe_scale(vec z) {
    vec size =
        choose(exceeds(real_parts(z), imaginary_parts(z)), real_parts(z), imaginary_parts(z));
    return choose(exceeds(size, splat(0x1p1020)), splat(0.25),
                  choose(exceeds(splat(0x1p-900), size), splat(0x1p200), splat(1)));
}

/* Smith's method: everything is first divided by the divisor's larger part. */
INLINE vec smith_quotient(vec a, vec b) {
    mask flipped = exceeds(imaginary_parts(b), real_parts(b));
    vec large = choose(flipped, imaginary_parts(b), real_parts(b));
    vec small = choose(flipped, real_parts(b), imaginary_parts(b));
    vec whole = choose(flipped, times_minus_i(a), a), scaled = choose(flipped, a, times_minus_i(a));
    /* As in NumPy, a zero divides each part on its own. */
    mask zero = same_bits((uvec)magnitude(large), (uvec){0});
    vec ratio = small / choose(zero, splat(1), large);
    return (whole + choose(zero, splat(0), scaled) * ratio) /
           choose(zero, splat(0), large + small * ratio);
}

INLINE mask needs_scale(vec z) {
    vec is_small = (vec)exceeds(splat(0x1p-900), z);
    return exceeds(z, splat(0x1p1020)) |
           ((mask)is_small & (mask)permute(is_small, lane_numbers() ^ 1));
}

INLINE vec complex_quotient(vec a, vec b) {
    if (__builtin_expect(!any(needs_scale(a) | needs_scale(b)), 1))
        return smith_quotient(a, b);
    vec a_scale = safe_scale(a), b_scale = safe_scale(b);
    vec a_unscale = (vec)(2 * (uint64_t)bits_of(1.0) - (uvec)a_scale);
    return smith_quotient(a * a_scale, b * b_scale) * (b_scale * a_unscale);
}

/* Each lane is a complex64. The products with 0 keep the signs and the NaNs of the full product. */
INLINE vec times_one(vec z, UNUSED vec one) {
    floats swapped = (floats)((uvec)z << 32 | (uvec)z >> 32),
           zeros = (floats)splat(word_of(0x80000000));
    return (vec)((floats)z + swapped * zeros);
}

DEFINE_KERNEL(complex64_times_one, times_one, U64)
DEFINE_KERNEL(multiply_C64, complex_product, C64)
DEFINE_KERNEL(divide_C64, smith_quotient, C64)
DEFINE_KERNEL(multiply_C128, complex_product, C128)
DEFINE_KERNEL(divide_C128, complex_quotient, C128)

#define INTEGERS(name)                                                                             \
    [FORMAT_I8] = name##_U8, [FORMAT_U8] = name##_U8, [FORMAT_I16] = name##_U16,                   \
    [FORMAT_U16] = name##_U16, [FORMAT_I32] = name##_U32, [FORMAT_U32] = name##_U32,               \
    [FORMAT_I64] = name##_U64, [FORMAT_U64] = name##_U64
#define INEXACT(name, complex64, complex128)                                                       \
    [FORMAT_F16] = name##_F16, [FORMAT_BF16] = name##_BF16, [FORMAT_F32] = name##_F32,             \
    [FORMAT_F64] = name##_F64, [FORMAT_C64] = name##_##complex64,                                  \
    [FORMAT_C128] = name##_##complex128

const binary_list PER_ISA(binaries) = {
    {
        {"add", {[FORMAT_BOOL] = either, INTEGERS(add), INEXACT(add, F32, F64)}},
        {"subtract", {INTEGERS(subtract), INEXACT(subtract, F32, F64)}},
        {"multiply", {[FORMAT_BOOL] = both, INTEGERS(multiply), INEXACT(multiply, C64, C128)}},
        {"divide", {INEXACT(divide, C64, C128)}},
    },
    complex64_times_one};
