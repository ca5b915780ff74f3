/* float16 and bfloat16 to and from float32, a vector at a time, rounding to nearest even. */
#pragma once

#include "base/control.h"
#include "base/vector.h"

enum { FLOAT_LANES = 2 * LANES };

typedef float floats __attribute__((vector_size(4 * FLOAT_LANES)));
typedef uint32_t float_bits __attribute__((vector_size(4 * FLOAT_LANES)));
typedef int32_t float_ints __attribute__((vector_size(4 * FLOAT_LANES)));
typedef uint16_t halves __attribute__((vector_size(2 * FLOAT_LANES)));

enum { FLOAT_INFINITY = 0x7f800000, FLOAT_MAGNITUDE = 0x7fffffff };

INLINE float_bits spread_halves(halves h) {
#if LANES == 4
    return (float_bits)_mm256_cvtepu16_epi32((__m128i)h);
#else
    return __builtin_convertvector(h, float_bits);
#endif
}

INLINE halves pack_halves(float_bits bits) {
#if LANES == 4
    __m256i wide = (__m256i)bits;
    return (halves)_mm_packus_epi32(_mm256_castsi256_si128(wide),
                                    _mm256_extracti128_si256(wide, 1));
#else
    return __builtin_convertvector(bits, halves);
#endif
}

INLINE floats narrow_pair(vec low, vec high) {
#if LANES == 8
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high),
                              1);
#elif LANES == 4
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
#elif defined(__SSE2__)
    return _mm_movelh_ps(_mm_cvtpd_ps(low), _mm_cvtpd_ps(high));
#else
    return (floats){(float)low[0], (float)low[1], (float)high[0], (float)high[1]};
#endif
}

INLINE bool any_bits(float_ints m) {
#if LANES == 4
    return _mm256_movemask_ps((__m256)m);
#elif LANES == 8
    return any((mask)m);
#else
    return any(~same_bits((uvec)m, (uvec){0}));
#endif
}

INLINE float_bits choose_bits(float_ints m, float_bits yes, float_bits no) {
    return ((float_bits)m & yes) | (~(float_bits)m & no);
}

/* Drops the low `shift` bits, rounding to nearest even. */
INLINE float_bits shift_rounding(float_bits bits, int shift) {
    return (bits + ((1u << (shift - 1)) - 1) + (bits >> shift & 1)) >> shift;
}

INLINE floats widen_bfloat16(halves h) { return (floats)(spread_halves(h) << 16); }

/* Rounding in integer registers sets no CPU flag, so it adds its FAULT_ bits to `faults`. */
INLINE halves round_to_bfloat16(floats f, float_ints *faults) {
    float_bits bits = (float_bits)f;
    float_ints size = (float_ints)bits & FLOAT_MAGNITUDE;
    if (__builtin_expect(!any_bits(size > 0x7f7f7fff), 1))
        return pack_halves(shift_rounding(bits, 16));
    *faults |= (size >= 0x7f7f8000) & (size < FLOAT_INFINITY) & FAULT_OVERFLOW;
    return pack_halves(
        choose_bits(size > FLOAT_INFINITY, bits >> 16 | 0x40, shift_rounding(bits, 16)));
}

INLINE floats widen_float16(halves h) {
#if LANES == 8
    return _mm512_cvtph_ps((__m256i)h);
#elif LANES == 4
    return _mm256_cvtph_ps((__m128i)h);
#elif defined(__aarch64__)
    return (floats)vcvt_f32_f16((float16x4_t)h);
#else
    float_bits bits = spread_halves(h);
    float_ints size = (float_ints)bits & 0x7fff;
    float_bits normal = (float_bits)(size << 13) + (112u << 23);
    normal |= (float_bits)(size >= 0x7c00) & FLOAT_INFINITY;
    floats subnormal = __builtin_convertvector(size, floats) * 0x1p-24f;
    return (floats)(choose_bits(size < 0x400, (float_bits)subnormal, normal) | bits >> 15 << 31);
#endif
}

INLINE halves round_to_float16(floats f, UNUSED float_ints *faults) {
#if LANES == 8
    return (halves)_mm512_cvtps_ph(f, _MM_FROUND_TO_NEAREST_INT);
#elif LANES == 4
    return (halves)_mm256_cvtps_ph(f, _MM_FROUND_TO_NEAREST_INT);
#elif defined(__aarch64__)
    return (halves)vcvt_f16_f32((float32x4_t)f);
#else
    float_bits bits = (float_bits)f;
    float_ints size = (float_ints)bits & FLOAT_MAGNITUDE;
    float_ints tiny = size < 0x38800000, huge = size >= 0x477ff000;
    /* Beside 0.5, a float32 has the spacing of a subnormal float16. */
    floats small = (floats)(size & tiny), aligned = small + 0.5f;
    float_bits result = choose_bits(tiny, (float_bits)aligned - 0x3f000000,
                                    shift_rounding((float_bits)size - (112u << 23), 13));
    float_bits nan_bits = (float_bits)(size > FLOAT_INFINITY) & (0x200 | (bits >> 13 & 0x1ff));
    result = choose_bits(huge, 0x7c00 | nan_bits, result);
    *faults |= huge & (size < FLOAT_INFINITY) & FAULT_OVERFLOW;
    *faults |= (aligned - 0.5f != small) & FAULT_UNDERFLOW;
    return pack_halves(result | bits >> 31 << 15);
#endif
}

INLINE floats load_halves(const char *from, format f) {
    halves h;
    memcpy(&h, from, sizeof h);
    return f == FORMAT_F16 ? widen_float16(h) : widen_bfloat16(h);
}

INLINE void store_halves(char *to, floats v, format f, float_ints *faults) {
    halves h = f == FORMAT_F16 ? round_to_float16(v, faults) : round_to_bfloat16(v, faults);
    memcpy(to, &h, sizeof h);
}

INLINE unsigned merge_faults(float_ints lanes) {
    unsigned faults = 0;
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        faults |= lanes[lane];
    return faults;
}
