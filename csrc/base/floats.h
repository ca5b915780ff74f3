/* LANES float32, or complex64, at any address, to float64 and back. */
#pragma once

#include "base/vector.h"

typedef float narrow_vec __attribute__((vector_size(4 * LANES)));
typedef int32_t narrow_ivec __attribute__((vector_size(4 * LANES)));

INLINE narrow_ivec narrow_lane_numbers(void) {
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    narrow_ivec v;
    memcpy(&v, numbers, sizeof v);
    return v;
}

INLINE vec widen_vector(narrow_vec v) {
#if LANES == 8
    return _mm512_cvtps_pd(v);
#elif LANES == 4
    return _mm256_cvtps_pd(v);
#else
    return __builtin_convertvector(v, vec);
#endif
}

INLINE narrow_vec load_narrow(const char *from) {
    narrow_vec v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE vec load_floats(const char *from) {
#if LANES == 2 && defined(__SSE2__)
    return _mm_cvtps_pd((__m128)_mm_loadl_epi64((const void *)from));
#else
    return widen_vector(load_narrow(from));
#endif
}

/* The other lanes are zero. */
INLINE vec load_first_float(const char *from) {
    float f;
    memcpy(&f, from, sizeof f);
#if LANES == 2 && defined(__SSE2__)
    return _mm_cvtps_pd(_mm_set_ss(f));
#else
    return (vec){f};
#endif
}

INLINE void load_complex64(const char *from, vec *real, vec *imag) {
#if LANES == 2
    vec low = load_floats(from), high = load_floats(from + sizeof(narrow_vec));
    *real = (vec){low[0], high[0]}, *imag = (vec){low[1], high[1]};
#else
    narrow_vec low = load_narrow(from), high = load_narrow(from + sizeof low);
    *real = widen_vector(SHUFFLE(low, high, 2 * narrow_lane_numbers()));
    *imag = widen_vector(SHUFFLE(low, high, 2 * narrow_lane_numbers() + 1));
#endif
}

INLINE void store_floats(void *to, vec v) {
#if LANES == 2 && defined(__SSE2__)
    _mm_storel_epi64(to, (__m128i)_mm_cvtpd_ps(v));
#else
    narrow_vec narrow = __builtin_convertvector(v, narrow_vec);
    memcpy(to, &narrow, sizeof narrow);
#endif
}

INLINE void store_complex64(float *to, vec real, vec imag) {
#if LANES == 2
    store_floats(to, (vec){real[0], imag[0]});
    store_floats(to + 2, (vec){real[1], imag[1]});
#else
    narrow_vec re = __builtin_convertvector(real, narrow_vec),
               im = __builtin_convertvector(imag, narrow_vec);
    narrow_ivec zipped = narrow_lane_numbers() / 2 + (narrow_lane_numbers() & 1) * LANES;
    UNROLLED (half, 2) {
        narrow_vec pairs = SHUFFLE(re, im, zipped + half * LANES / 2);
        memcpy(to + half * LANES, &pairs, sizeof pairs);
    }
#endif
}

INLINE vec load_floats_reversed(const char *from) {
#if LANES == 2
    return reverse_items(load_floats(from), sizeof(word));
#else
    narrow_vec v = load_narrow(from);
    return widen_vector(SHUFFLE(v, v, narrow_lane_numbers() ^ (LANES - 1)));
#endif
}

/* A quad is four float32 in a row. A vector has one, or two that lie `apart` bytes apart. */
enum { QUAD = 4 };

INLINE narrow_vec load_quads(const char *from, UNUSED ptrdiff_t apart) {
#if LANES == 8
    return _mm256_loadu2_m128((const void *)(from + apart), (const void *)from);
#else
    return load_narrow(from);
#endif
}

INLINE void store_quads(char *to, UNUSED ptrdiff_t apart, narrow_vec v) {
#if LANES == 8
    _mm256_storeu2_m128((void *)(to + apart), (void *)to, v);
#else
    memcpy(to, &v, sizeof v);
#endif
}

/* The first quads of the vectors are one square, and the second ones another. */
INLINE void transpose_quads(narrow_vec rows[QUAD]) {
    narrow_ivec n = narrow_lane_numbers(), low = (n & -QUAD) + n % QUAD / 2 + (n & 1) * LANES;
    UNROLLED (round, 2) {
        narrow_vec zipped[QUAD];
        UNROLLED (i, QUAD)
            zipped[i] = SHUFFLE(rows[i / 2], rows[i / 2 + 2], low + i % 2 * 2);
        UNROLLED (i, QUAD)
            rows[i] = zipped[i];
    }
}
