#include "isa/isa.h"
#include "simd/vector.h"

typedef vec vector_function(vec a, vec b);

/* With `widens`, float32 items are computed as float64. */
INLINE void apply_once(vector_function *f, char *out, const char *a, const char *b, bool widens) {
    if (widens) {
        store_floats(out, f(load_floats(a), load_floats(b)));
    } else {
        vec result = f(load_bytes(a), load_bytes(b));
        memcpy(out, &result, sizeof result);
    }
}

INLINE void apply(vector_function *f, char *out, const char *a, const char *b, ptrdiff_t bytes,
                  int size, bool widens) {
    const ptrdiff_t step = widens ? sizeof(narrow_vec) : sizeof(vec);
    ptrdiff_t at = 0;
    UNROLL_BY(4)
    for (; at + step <= bytes; at += step)
        apply_once(f, out + at, a + at, b + at, widens);
    if (at == bytes)
        return;
    /* The spare lanes repeat the last item, so that they raise no flag of their own. */
    char left[sizeof(vec)], right[sizeof(vec)];
    for (ptrdiff_t i = 0; i < step; i += size) {
        memcpy(left + i, a + smaller(at + i, bytes - size), size);
        memcpy(right + i, b + smaller(at + i, bytes - size), size);
    }
    apply_once(f, left, left, right, widens);
    memcpy(out + at, left, bytes - at);
}

#define DEFINE_KERNEL(name, function, size, widens)                                                \
    static void name(char *out, const char *a, const char *b, ptrdiff_t bytes) {                   \
        apply(function, out, a, b, bytes, size, widens);                                           \
    }

/* `expression` is in terms of `a` and `b`, vectors of `item`. */
#define DEFINE_BINARY(name, item, expression)                                                      \
    INLINE vec name##_vectors(vec left, vec right) {                                               \
        typedef item items __attribute__((vector_size(sizeof(vec))));                              \
        items a = (items)left, b = (items)right;                                                   \
        return (vec)(expression);                                                                  \
    }                                                                                              \
    DEFINE_KERNEL(name, name##_vectors, sizeof(item), false)

#define DEFINE_RING(suffix, item)                                                                  \
    DEFINE_BINARY(add_##suffix, item, a + b)                                                       \
    DEFINE_BINARY(subtract_##suffix, item, a - b)                                                  \
    DEFINE_BINARY(multiply_##suffix, item, (a) * b)

/* Unsigned arithmetic wraps, and has the bits of signed arithmetic. */
DEFINE_RING(u8, uint8_t)
DEFINE_RING(u16, uint16_t)
DEFINE_RING(u32, uint32_t)
DEFINE_RING(u64, uint64_t)
DEFINE_RING(f32, float)
DEFINE_RING(f64, double)
DEFINE_BINARY(divide_f32, float, a / b)
DEFINE_BINARY(divide_f64, double, a / b)
DEFINE_BINARY(either, int8_t, ((a | b) != 0) & 1)
DEFINE_BINARY(both, int8_t, (a != 0) & (b != 0) & 1)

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

INLINE vec complex_quotient(vec a, vec b) {
    vec a_scale = safe_scale(a), b_scale = safe_scale(b);
    vec a_unscale = (vec)(2 * (uint64_t)bits_of(1.0) - (uvec)a_scale);
    return smith_quotient(a * a_scale, b * b_scale) * (b_scale * a_unscale);
}

DEFINE_KERNEL(multiply_c64, complex_product, 8, true)
DEFINE_KERNEL(divide_c64, smith_quotient, 8, true)
DEFINE_KERNEL(multiply_c128, complex_product, 16, false)
DEFINE_KERNEL(divide_c128, complex_quotient, 16, false)

#define RING(suffix) add_##suffix, subtract_##suffix, multiply_##suffix

binary_kernels PER_ISA(binary) = {
    [FORMAT_BOOL] = {either, NULL, both},
    [FORMAT_I8] = {RING(u8)},
    [FORMAT_U8] = {RING(u8)},
    [FORMAT_I16] = {RING(u16)},
    [FORMAT_U16] = {RING(u16)},
    [FORMAT_I32] = {RING(u32)},
    [FORMAT_U32] = {RING(u32)},
    [FORMAT_I64] = {RING(u64)},
    [FORMAT_U64] = {RING(u64)},
    [FORMAT_F16] = {RING(f32), divide_f32},
    [FORMAT_BF16] = {RING(f32), divide_f32},
    [FORMAT_F32] = {RING(f32), divide_f32},
    [FORMAT_F64] = {RING(f64), divide_f64},
    [FORMAT_C64] = {add_f32, subtract_f32, multiply_c64, divide_c64},
    [FORMAT_C128] = {add_f64, subtract_f64, multiply_c128, divide_c128},
};
