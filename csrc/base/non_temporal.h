/* Non-temporal stores. They bypass the cache, which saves reading a cache line that is about to be
 * overwritten. */
#pragma once

#include "base/floats.h"
#include "base/half.h"

INLINE void nt_store_vector(char *aligned, vec v) {
#if LANES == 8
    _mm512_stream_pd((double *)aligned, v);
#elif LANES == 4
    _mm256_stream_pd((double *)aligned, v);
#elif defined(__SSE2__)
    _mm_stream_pd((double *)aligned, v);
#else
    memcpy(aligned, &v, sizeof v);
#endif
}

/* Rounds two vectors to one of float32: the one after the other or, if they `are_parts` of complex
 * numbers, in pairs. With `reverses`, the numbers go last to first. */
INLINE void nt_store_floats(char *aligned, vec a, vec b, bool are_parts, bool reverses) {
    float_ints order;
    UNROLLED (i, FLOAT_LANES) {
        int from = reverses ? (FLOAT_LANES - 1 - i) ^ are_parts : i;
        order[i] = are_parts ? from / 2 + from % 2 * LANES : from;
    }
#if LANES == 4
    /* Joining the halves would take a port from the arithmetic. */
    __m128 first = _mm256_cvtpd_ps(a), second = _mm256_cvtpd_ps(b);
    UNROLLED (half, 2) {
        narrow_ivec part = {order[4 * half], order[4 * half + 1], order[4 * half + 2],
                            order[4 * half + 3]};
        _mm_stream_ps((float *)aligned + half * LANES, SHUFFLE(first, second, part));
    }
#else
    floats both = narrow_pair(a, b);
    nt_store_vector(aligned, (vec)SHUFFLE(both, both, order));
#endif
}

/* The unaligned ends of a stretch are non-temporal too, since one ordinary store would wait for its
 * cache line to be read. */
INLINE void nt_store_edge(char *to, const char *from, size_t bytes) {
#ifdef __SSE2__
    if (((uintptr_t)to | bytes) % sizeof(int) == 0) {
        for (size_t i = 0; i < bytes; i += sizeof(int)) {
            int bits;
            memcpy(&bits, from + i, sizeof bits);
            _mm_stream_si32((int *)(to + i), bits);
        }
        return;
    }
#endif
    memcpy(to, from, bytes);
}
