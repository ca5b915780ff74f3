/* Narrow integers to a vector of 64-bit ones. Compilers take the long way round on their own. */
#pragma once

#include "simd/vector.h"

INLINE int64_t load_integer(const char *from, int size, bool is_signed) {
    if (size == 1)
        return is_signed ? (int8_t)*from : (uint8_t)*from;
    if (size == 2) {
        uint16_t bits;
        memcpy(&bits, from, sizeof bits);
        return is_signed ? (int16_t)bits : bits;
    }
    uint32_t bits;
    memcpy(&bits, from, sizeof bits);
    return is_signed ? (int64_t)(int32_t)bits : bits;
}

INLINE ivec load_integers(const char *from, int size, bool is_signed) {
#if LANES == 8
    if (size == 4) {
        __m256i words = _mm256_loadu_si256((const void *)from);
        return (ivec)(is_signed ? _mm512_cvtepi32_epi64(words) : _mm512_cvtepu32_epi64(words));
    }
    __m128i raw =
        size == 2 ? _mm_loadu_si128((const void *)from) : _mm_loadl_epi64((const void *)from);
    if (size == 2)
        return (ivec)(is_signed ? _mm512_cvtepi16_epi64(raw) : _mm512_cvtepu16_epi64(raw));
    return (ivec)(is_signed ? _mm512_cvtepi8_epi64(raw) : _mm512_cvtepu8_epi64(raw));
#elif LANES == 4
    if (size == 1) {
        int bytes;
        memcpy(&bytes, from, sizeof bytes);
        __m128i raw = _mm_cvtsi32_si128(bytes);
        return (ivec)(is_signed ? _mm256_cvtepi8_epi64(raw) : _mm256_cvtepu8_epi64(raw));
    }
    __m128i raw =
        size == 4 ? _mm_loadu_si128((const void *)from) : _mm_loadl_epi64((const void *)from);
    if (size == 2)
        return (ivec)(is_signed ? _mm256_cvtepi16_epi64(raw) : _mm256_cvtepu16_epi64(raw));
    return (ivec)(is_signed ? _mm256_cvtepi32_epi64(raw) : _mm256_cvtepu32_epi64(raw));
#else
    return (ivec){load_integer(from, size, is_signed), load_integer(from + size, size, is_signed)};
#endif
}
