/* Vectors of the native width. Only this folder may use intrinsics. */
#pragma once

#include <string.h>

#include "base/format.h"

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#if defined(__AVX512F__)
#define LANES 8
#elif defined(__AVX2__)
#define LANES 4
#else
#define LANES 2
#endif

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "only little-endian CPUs are supported");

typedef double vec __attribute__((vector_size(8 * LANES)));
typedef int64_t ivec __attribute__((vector_size(8 * LANES)));
typedef uint64_t uvec __attribute__((vector_size(8 * LANES)));
typedef uint32_t pair_vec __attribute__((vector_size(8 * LANES))); /* two halves in each lane */
typedef vec unaligned_vec __attribute__((aligned(8)));

/* All ones or all zeros in each lane. */
typedef ivec mask;

/* Lane i takes lane `from[i]` of `a` and `b` laid end to end. For constant `from`. */
#ifdef __clang__
#define SHUFFLE(a, b, from)                                                                        \
    ({                                                                                             \
        enum { n = sizeof(a) / sizeof(a)[0] };                                                     \
        __auto_type shuffled = a;                                                                  \
        UNROLLED (lane, n)                                                                         \
            shuffled[lane] = ((from)[lane] < n ? a : b)[(from)[lane] % n];                         \
        shuffled;                                                                                  \
    })
#else
#define SHUFFLE __builtin_shuffle
#endif

INLINE ivec lane_numbers(void) {
    static const int64_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    ivec v;
    memcpy(&v, numbers, sizeof v);
    return v;
}

INLINE vec load(const word *from) { return *(const unaligned_vec *)from; }
INLINE void store(word *to, vec v) { *(unaligned_vec *)to = v; }
INLINE vec load_bytes(const char *from) {
    vec v;
    memcpy(&v, from, sizeof v);
    return v;
}

/* The other lanes are zero. */
INLINE vec load_first_word(const char *from) {
    word w;
    memcpy(&w, from, sizeof w);
    return (vec){w};
}

INLINE vec splat(word value) { return (vec)((ivec){0} + bits_of(value)); }

INLINE mask first_lanes(ptrdiff_t count) { return (lane_numbers() - count) >> 63; }

/* Lane i is set if bit i is. A load leaves the vector units to the arithmetic. */
INLINE mask lanes_of(uint64_t bits) {
#if LANES == 8
    return (1 << lane_numbers() & (int64_t)bits) != 0;
#else
    _Alignas(32) static const int64_t masks[16][4] = {
        {0, 0, 0, 0},   {-1, 0, 0, 0},   {0, -1, 0, 0},   {-1, -1, 0, 0},
        {0, 0, -1, 0},  {-1, 0, -1, 0},  {0, -1, -1, 0},  {-1, -1, -1, 0},
        {0, 0, 0, -1},  {-1, 0, 0, -1},  {0, -1, 0, -1},  {-1, -1, 0, -1},
        {0, 0, -1, -1}, {-1, 0, -1, -1}, {0, -1, -1, -1}, {-1, -1, -1, -1}};
    return (mask)load_bytes((const char *)masks[bits % (1 << LANES)]);
#endif
}

INLINE vec permute(vec v, ivec from) { return SHUFFLE(v, v, from); }

/* For items of 1 to 16 bytes. */
INLINE vec reverse_items(vec v, int size) {
    v = permute(v, lane_numbers() ^ (LANES - divide_up(size, sizeof(word))));
    uvec u = (uvec)v;
    if (size <= 4)
        u = (uvec)SHUFFLE((pair_vec)u, (pair_vec)u, (pair_vec)(lane_numbers() * 0x200000002 + 1));
    if (size <= 2)
        u = (uvec)((pair_vec)u << 16 | (pair_vec)u >> 16);
    if (size == 1)
        u = (u & 0x00ff00ff00ff00ff) << 8 | (u >> 8 & 0x00ff00ff00ff00ff);
    return (vec)u;
}

/* Takes `yes` in the lanes whose number has the bit `level` set. */
INLINE vec blend_by_bit(int level, vec yes, vec no) {
#if LANES == 4
    return level ? _mm256_blend_pd(no, yes, 0xc) : _mm256_blend_pd(no, yes, 0xa);
#else
    return SHUFFLE(no, yes, lane_numbers() + (lane_numbers() >> level & 1) * LANES);
#endif
}

/* For each lane, the last one in the left half of its span of 2 << level lanes. */
INLINE ivec left_ends(int level) { return (lane_numbers() & -(2 << level)) + ((1 << level) - 1); }

INLINE vec ends_of_left_halves(int level, vec v) { return permute(v, left_ends(level)); }

/* The same, but the lanes of the left halves take `filler`. */
INLINE vec ends_for_right_halves(int level, vec v, word filler) {
#if LANES == 4
    return level ? _mm256_insertf128_pd(splat(filler), _mm_permute_pd(_mm256_castpd256_pd128(v), 3),
                                        1)
                 : _mm256_unpacklo_pd(splat(filler), v);
#elif LANES == 8
    /* Compilers would shuffle twice. */
    static const uint8_t in_right_half[] = {0xaa, 0xcc, 0xf0};
    return _mm512_mask_permutexvar_pd(splat(filler), in_right_half[level],
                                      (__m512i)left_ends(level), v);
#else
    return blend_by_bit(level, ends_of_left_halves(level, v), splat(filler));
#endif
}

INLINE vec choose(mask m, vec yes, vec no) {
#if LANES == 4 && !defined(__clang__)
    /* GCC wraps the intrinsic in a needless comparison. */
    vec result;
    __asm__("vblendvpd %3, %2, %1, %0" : "=x"(result) : "x"(no), "xm"(yes), "x"(m));
    return result;
#elif LANES == 8 && !defined(__clang__)
    /* GCC sees one masked blend in the sum, but not in the union. */
    return (vec)((m & (ivec)yes) + (~m & (ivec)no));
#else
    return (vec)((m & (ivec)yes) | (~m & (ivec)no));
#endif
}

INLINE vec zero_where(mask m, vec v) {
#if LANES == 4
    /* GCC would make a blend of the portable form. */
    return _mm256_andnot_pd((vec)m, v);
#else
    return (vec)(~m & (ivec)v);
#endif
}

INLINE bool any(mask m) {
#if LANES == 8
    return _mm512_test_epi64_mask((__m512i)m, (__m512i)m);
#elif LANES == 4
    return _mm256_movemask_pd((__m256d)m);
#elif defined(__SSE2__)
    return _mm_movemask_pd((__m128d)m);
#else
    return m[0] | m[1];
#endif
}

INLINE unsigned merge_lanes(ivec bits) {
    unsigned merged = 0;
    for (int lane = 0; lane < LANES; lane++)
        merged |= bits[lane];
    return merged;
}

/* `a > b ? a : b`, so a tie or a NaN gives `b`. */
INLINE vec greater_of(vec a, vec b) {
#if LANES == 8
    return _mm512_max_pd(a, b);
#elif LANES == 4
    return _mm256_max_pd(a, b);
#elif defined(__SSE2__)
    return _mm_max_pd(a, b);
#else
    return choose((mask)(a > b), a, b);
#endif
}

/* `a < b ? a : b`, so a tie or a NaN gives `b`. */
INLINE vec lesser_of(vec a, vec b) {
#if LANES == 8
    return _mm512_min_pd(a, b);
#elif LANES == 4
    return _mm256_min_pd(a, b);
#elif defined(__SSE2__)
    return _mm_min_pd(a, b);
#else
    return choose((mask)(a < b), a, b);
#endif
}

INLINE vec square_root(vec v) {
#if LANES == 8
    return _mm512_sqrt_pd(v);
#elif LANES == 4
    return _mm256_sqrt_pd(v);
#elif defined(__SSE2__)
    return _mm_sqrt_pd(v);
#else
    return (vec){sqrt(v[0]), sqrt(v[1])};
#endif
}

/* Hides where a mask came from: GCC otherwise splits SSE2 mask logic into scalar code. */
INLINE mask opaque(mask m) {
#if LANES == 2 && defined(__SSE2__)
    __asm__("" : "+x"(m));
#endif
    return m;
}

INLINE mask above(vec a, vec b) { return opaque((mask)(a > b)); }
INLINE mask at_most(vec a, vec b) { return opaque((mask)(a <= b)); }
INLINE mask equal(vec a, vec b) { return opaque((mask)(a == b)); }
INLINE mask same_bits(uvec a, uvec b) {
#if LANES == 2 && defined(__SSE2__)
    __m128i halves = _mm_cmpeq_epi32((__m128i)a, (__m128i)b);
    return (mask)(halves & _mm_shuffle_epi32(halves, 0xb1));
#else
    return (mask)(a == b);
#endif
}

INLINE mask is_nan(vec v) { return opaque((mask)(v != v)); }
INLINE mask is_nat(vec v) { return same_bits((uvec)v, (uvec)splat(word_of(NAT))); }
INLINE vec magnitude(vec v) { return (vec)((ivec)v & INT64_MAX); }
INLINE mask is_finite(vec v) { return above(splat(INFINITY), magnitude(v)); }

/* The mask of words that hold the integers 0 and 1. */
INLINE mask is_set(vec flags) { return (mask)(-(uvec)flags); }
