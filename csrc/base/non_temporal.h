/* Stores that bypass the cache, which saves reading a line that is about to be overwritten. */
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

/* Streams an edge of a run too: one ordinary store would wait for its line to be read. */
INLINE void nt_store_edge(char *to, const char *from, size_t bytes) {
#ifdef __SSE2__
    if (((uintptr_t)to | bytes) % sizeof(int) == 0) {
        for (size_t i = 0; i < bytes; i += sizeof(int)) {
            int piece;
            memcpy(&piece, from + i, sizeof piece);
            _mm_stream_si32((int *)(to + i), piece);
        }
        return;
    }
#endif
    memcpy(to, from, bytes);
}
