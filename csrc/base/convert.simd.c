/* Conversions between formats and accumulators. The plain loops are for the auto-vectoriser. */
#include "base/convert.h"
#include "base/floats.h"
#include "base/half.h"
#include "base/integer.h"

#define ANYWHERE __attribute__((aligned(1), may_alias))

typedef int64_t any_i64 ANYWHERE;
typedef uint16_t any_u16 ANYWHERE;
typedef uint32_t any_u32 ANYWHERE;
typedef float any_f32 ANYWHERE;
typedef double any_f64 ANYWHERE;

#define EACH(statement)                                                                            \
    for (ptrdiff_t i = 0; i < count; i++)                                                          \
    statement

/* Halves pass through this many float32 on the stack. */
enum { STAGED_FLOATS = 256 };

INLINE void widen_half_vector(char *to, const char *from, format f) {
    floats wide = load_halves(from, f);
    memcpy(to, &wide, sizeof wide);
}

static void widen_halves(char *to, const char *from, ptrdiff_t count, format f) {
    ptrdiff_t i = 0;
    UNROLL_BY(2)
    for (; i + FLOAT_LANES <= count; i += FLOAT_LANES)
        widen_half_vector(to + 4 * i, from + 2 * i, f);
    if (i < count) {
        char rest[sizeof(floats)] = {0};
        memcpy(rest, from + 2 * i, 2 * (count - i));
        widen_half_vector(rest, rest, f);
        memcpy(to + 4 * i, rest, 4 * (count - i));
    }
}

/* Clears the bits under `low` and, if any was set, sets the next. A later rounding to at least two
 * bits fewer then acts as if it were the only one. */
#define ROUND_TO_ODD(bits, low) (((bits) | (((bits) & (low)) + (low))) & ~(low))

/* 13 significant bits are enough for float16, and exact in float32 for any bfloat16 result. */
INLINE vec shortened(vec v) { return (vec)ROUND_TO_ODD((ivec)v, (INT64_C(1) << 40) - 1); }

INLINE floats for_halves(const word *from) {
    return narrow_pair(shortened(load(from)), shortened(load(from + LANES)));
}

static unsigned narrow_to_halves(char *to, const word *from, ptrdiff_t count, format f) {
    float_ints faults = {0};
    ptrdiff_t i = 0;
    for (; i + FLOAT_LANES <= count; i += FLOAT_LANES)
        store_halves(to + 2 * i, for_halves(from + i), f, &faults);
    if (i < count) {
        word rest[FLOAT_LANES] = {0};
        memcpy(rest, from + i, sizeof(word) * (count - i));
        store_halves((char *)rest, for_halves(rest), f, &faults);
        memcpy(to + 2 * i, rest, 2 * (count - i));
    }
    return merge_faults(faults);
}

INLINE void widen_complex64(planes to, const char *from, ptrdiff_t count) {
    word *real = to.data, *imag = plane(to, 1);
    ptrdiff_t i = 0;
    UNROLL_BY(2)
    for (; i + LANES <= count; i += LANES) {
        vec re, im;
        load_complex64(from + 8 * i, &re, &im);
        store(real + i, re), store(imag + i, im);
    }
    for (; i < count; i++)
        real[i] = ((const any_f32 *)from)[2 * i], imag[i] = ((const any_f32 *)from)[2 * i + 1];
}

INLINE void widen_integers(word *to, const char *from, ptrdiff_t count, format f) {
    int size = size_of(f);
    bool is_signed = domain_of(f) == SIGNED && f != FORMAT_BOOL;
    ptrdiff_t i = 0;
    UNROLL_BY(4)
    for (; i + LANES <= count; i += LANES) {
        ivec v = load_integers(from + i * size, size, is_signed);
        /* Any nonzero byte is true. */
        store(to + i, (vec)(f == FORMAT_BOOL ? (ivec)((uvec)-v >> 63) : v));
    }
    for (; i < count; i++) {
        int64_t v = load_integer(from + i * size, size, is_signed);
        to[i] = word_of(f == FORMAT_BOOL ? v != 0 : v);
    }
}

INLINE void widen_floats(word *to, const char *from, ptrdiff_t count) {
    ptrdiff_t i = 0;
    UNROLL_BY(4)
    for (; i + LANES <= count; i += LANES)
        store(to + i, load_floats(from + i * sizeof(float)));
    for (; i < count; i++)
        to[i] = ((const any_f32 *)from)[i];
}

static void widen_staged(word *to, const char *from, ptrdiff_t total, format f) {
    float staging[STAGED_FLOATS];
    for (ptrdiff_t done = 0; done < total; done += STAGED_FLOATS) {
        ptrdiff_t count = smaller(STAGED_FLOATS, total - done);
        widen_halves((char *)staging, from + 2 * done, count, f);
        widen_floats(to + done, (char *)staging, count);
    }
}

static void widen(planes to, const char *restrict from, ptrdiff_t count, format f) {
    word *restrict real = to.data, *restrict imag = plane(to, 1);
    const any_f64 *doubles = (const any_f64 *)from;
    switch (f) {
    case FORMAT_BOOL: widen_integers(real, from, count, FORMAT_BOOL); break;
    case FORMAT_I8: widen_integers(real, from, count, FORMAT_I8); break;
    case FORMAT_U8: widen_integers(real, from, count, FORMAT_U8); break;
    case FORMAT_I16: widen_integers(real, from, count, FORMAT_I16); break;
    case FORMAT_U16: widen_integers(real, from, count, FORMAT_U16); break;
    case FORMAT_I32: widen_integers(real, from, count, FORMAT_I32); break;
    case FORMAT_U32: widen_integers(real, from, count, FORMAT_U32); break;
    case FORMAT_F16:
    case FORMAT_BF16: widen_staged(real, from, count, f); break;
    case FORMAT_F32: widen_floats(real, from, count); break;
    case FORMAT_C64: widen_complex64(to, from, count); break;
    case FORMAT_C128: EACH((real[i] = doubles[2 * i], imag[i] = doubles[2 * i + 1])); break;
    default: EACH(real[i] = doubles[i]);
    }
}

static unsigned narrow(char *restrict to, planes from, ptrdiff_t count, format f) {
    const word *real = from.data, *imag = plane(from, 1);
    const any_i64 *integer = (const any_i64 *)from.data;
    any_f32 *singles = (any_f32 *)to;
    any_f64 *doubles = (any_f64 *)to;
    switch (f) {
    case FORMAT_BOOL:
    case FORMAT_I8:
    case FORMAT_U8: EACH(((uint8_t *)to)[i] = (uint8_t)integer[i]); break;
    case FORMAT_I16:
    case FORMAT_U16: EACH(((any_u16 *)to)[i] = (uint16_t)integer[i]); break;
    case FORMAT_I32:
    case FORMAT_U32: EACH(((any_u32 *)to)[i] = (uint32_t)integer[i]); break;
    case FORMAT_F16:
    case FORMAT_BF16: return narrow_to_halves(to, real, count, f);
    case FORMAT_F32: EACH(singles[i] = (float)real[i]); break;
    case FORMAT_C64: EACH((singles[2 * i] = real[i], singles[2 * i + 1] = imag[i])); break;
    case FORMAT_C128: EACH((doubles[2 * i] = real[i], doubles[2 * i + 1] = imag[i])); break;
    default: EACH(doubles[i] = real[i]);
    }
    return 0;
}

/* C leaves a cast out of range undefined; it gives the lowest integer here, on every CPU. */
static unsigned truncate_to_integers(word *values, ptrdiff_t count, format to) {
    double lowest = size_of(to) == 8 || to == FORMAT_U32 ? -0x1p63 : -0x1p31;
    double limit = to == FORMAT_U64 ? 0x1p64 : -lowest;
    unsigned faults = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        double v = values[i];
        if (!((v >= lowest || v > lowest - 1) && v < limit))
            v = lowest, faults = FAULT_INVALID;
        values[i] = word_of((int64_t)(v < 0x1p63 ? v : v - 0x1p64));
    }
    return faults;
}

static void integers_to_reals(word *values, ptrdiff_t count, format from, format to) {
    if (size_of(from) < 8) {
        EACH(values[i] = word_of(bits_of(values[i]) + bits_of(0x1.8p52)) - 0x1.8p52);
        return;
    }
    if (size_of(to) == 8 * parts_of(to)) {
        /* Each half is exact in the low bits of a float64, so only their sum rounds. */
        uint64_t bias = from == FORMAT_U64 ? 0 : UINT64_C(1) << 63;
        for (ptrdiff_t i = 0; i < count; i++) {
            uint64_t bits = bits_of(values[i]) ^ bias;
            word high = word_of(bits >> 32 | bits_of(0x1p84)),
                 low = word_of((uint32_t)bits | bits_of(0x1p52));
            values[i] = high - (0x1p84 + 0x1p52 + bias) + low;
        }
        return;
    }
    for (ptrdiff_t i = 0; i < count; i++) {
        int64_t bits = bits_of(values[i]), top = bits >> 53;
        if (top != 0 && (top != -1 || from == FORMAT_U64))
            bits = (int64_t)ROUND_TO_ODD((uint64_t)bits, UINT64_C(0x7ff));
        values[i] = from == FORMAT_U64 ? (double)(uint64_t)bits : (double)bits;
    }
}

static unsigned change_domain(planes values, ptrdiff_t count, format from, format to) {
    word *real = values.data, *imag = plane(values, parts_of(from) - 1);
    if (to == FORMAT_BOOL) {
        /* Both zeros of a float are false. */
        int64_t significant = is_integer(from) ? -1 : INT64_MAX;
        EACH(real[i] = word_of(((bits_of(real[i]) | bits_of(imag[i])) & significant) != 0));
    } else if (is_integer(to) && !is_integer(from)) {
        return truncate_to_integers(real, count, to);
    } else if (!is_integer(to) && is_integer(from)) {
        integers_to_reals(real, count, from, to);
    }
    if (parts_of(to) > parts_of(from))
        memset(plane(values, 1), 0, count * sizeof(word));
    return 0;
}

const convert_kernels PER_ISA(convert) = {widen, narrow, widen_halves, change_domain};
