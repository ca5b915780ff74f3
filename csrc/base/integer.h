/* Loads narrow integers as wide lanes, or as bits. Compilers emit slow code for the portable
 * forms. */
#pragma once

#include "base/vector.h"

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

/* A bit for each of `eights` times eight bytes, up to 64: whether it is nonzero. */
INLINE uint64_t nonzero_bytes(const char *from, int eights) {
    uint64_t bits = 0;
    UNROLLED (i, eights) {
#ifdef __SSE2__
        if (eights % 2 == 0) {
            __m128i sixteen = _mm_loadu_si128((const __m128i *)from + i / 2);
            bits |=
                (uint64_t)(uint16_t)~_mm_movemask_epi8(_mm_cmpeq_epi8(sixteen, _mm_setzero_si128()))
                << i / 2 * 16;
            continue;
        }
#endif
        const uint64_t low_bits = 0x7f7f7f7f7f7f7f7f, top_bits_to_last_byte = 0x0002040810204081;
        uint64_t eight;
        memcpy(&eight, from + 8 * i, sizeof eight);
        uint64_t top_bits = (((eight & low_bits) + low_bits) | eight) & ~low_bits;
        bits |= top_bits * top_bits_to_last_byte >> 56 << 8 * i;
    }
    return bits;
}
