/* The AVX-512 intrinsics that csrc/base uses, from narrower ones and plain loops.
 *
 * With this in front of a file, the eight-lane kernels run on a CPU that only has AVX2. That tests
 * everything about them except the instructions themselves. */
#include <immintrin.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define __AVX512F__ 1

#define LANEWISE(type, count, expression) \
    ({ type lanes_; for (int i = 0; i < (count); i++) lanes_[i] = (expression); lanes_; })
#define EXTENDED(type, raw) \
    ({ __auto_type raw_ = (raw); type items_[8]; memcpy(items_, &raw_, sizeof items_); LANEWISE(__m512i, 8, items_[i]); })

#undef _mm512_cvtps_ph
#undef _mm512_insertf32x8
#define _mm512_cvtepi8_epi64(raw) EXTENDED(int8_t, raw)
#define _mm512_cvtepu8_epi64(raw) EXTENDED(uint8_t, raw)
#define _mm512_cvtepi16_epi64(raw) EXTENDED(int16_t, raw)
#define _mm512_cvtepu16_epi64(raw) EXTENDED(uint16_t, raw)
#define _mm512_cvtepi32_epi64(raw) EXTENDED(int32_t, raw)
#define _mm512_cvtepu32_epi64(raw) EXTENDED(uint32_t, raw)
#define _mm512_cvtps_pd(v) __builtin_convertvector(v, __m512d)
#define _mm512_cvtpd_ps(v) __builtin_convertvector(v, __m256)
#define _mm512_cvtph_ps(h) LANEWISE(__m512, 16, _cvtsh_ss(((__v16hu)(h))[i]))
#define _mm512_cvtps_ph(v, mode) LANEWISE(__v16hu, 16, _cvtss_sh((v)[i], mode))
#define _mm512_castps256_ps512(v) (v)
#define _mm512_insertf32x8(low, high, half) \
    __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#define _mm512_max_pd(a, b) LANEWISE(__m512d, 8, (a)[i] > (b)[i] ? (a)[i] : (b)[i])
#define _mm512_min_pd(a, b) LANEWISE(__m512d, 8, (a)[i] < (b)[i] ? (a)[i] : (b)[i])
#define _mm512_mask_permutexvar_pd(others, chosen, from, v) \
    LANEWISE(__m512d, 8, (chosen) >> i & 1 ? (v)[(from)[i]] : (others)[i])
#define _mm512_sqrt_pd(v) LANEWISE(__m512d, 8, __builtin_sqrt((v)[i]))
#define _mm512_min_epi16(a, b) \
    LANEWISE(__v32hi, 32, ((__v32hi)(a))[i] < ((__v32hi)(b))[i] ? ((__v32hi)(a))[i] : ((__v32hi)(b))[i])
#define _mm512_max_epi16(a, b) \
    LANEWISE(__v32hi, 32, ((__v32hi)(a))[i] > ((__v32hi)(b))[i] ? ((__v32hi)(a))[i] : ((__v32hi)(b))[i])
#define _mm512_test_epi64_mask(a, b) \
    ({ long long any_ = 0; for (int i = 0; i < 8; i++) any_ |= (a)[i] & (b)[i]; any_ != 0; })
#define _mm512_stream_pd(to, v) ((uintptr_t)(to) % 64 ? abort() : (void)memcpy(to, &(v), 64))
