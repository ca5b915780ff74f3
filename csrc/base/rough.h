/* The lesser and the greater of values whose sign bit is clear, in one integer instruction.
 *
 * Only the top 16 bits of a result are right. A NaN counts as the greatest, and flags no fault. */
#pragma once

#include "base/vector.h"

/* The bits that mean nothing. */
#define ROUGH_BITS ((INT64_C(1) << 48) - 1)

INLINE vec roughly_lesser(vec a, vec b) {
#if LANES == 8
    return (vec)_mm512_min_epi16((__m512i)a, (__m512i)b);
#elif LANES == 4
    return (vec)_mm256_min_epi16((__m256i)a, (__m256i)b);
#elif defined(__SSE2__)
    return (vec)_mm_min_epi16((__m128i)a, (__m128i)b);
#else
    return choose((ivec)a < (ivec)b, a, b);
#endif
}

INLINE vec roughly_greater(vec a, vec b) {
#if LANES == 8
    return (vec)_mm512_max_epi16((__m512i)a, (__m512i)b);
#elif LANES == 4
    return (vec)_mm256_max_epi16((__m256i)a, (__m256i)b);
#elif defined(__SSE2__)
    return (vec)_mm_max_epi16((__m128i)a, (__m128i)b);
#else
    return choose((ivec)a > (ivec)b, a, b);
#endif
}
