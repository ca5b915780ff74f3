/* Non-temporal stores. They bypass the cache, which saves reading a cache line that is about to be
 * overwritten. */
#pragma once

#include "base/vector.h"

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
