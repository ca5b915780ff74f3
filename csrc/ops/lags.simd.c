/* An element's partner, and its difference from it. The plain loops are for the auto-vectoriser. */
#include "base/control.h"
#include "base/convert.h"
#include "scan/lag/kernels.h"

typedef uint64_t any_u64 __attribute__((aligned(1), may_alias));
typedef float any_f32 __attribute__((aligned(1), may_alias));
typedef double any_f64 __attribute__((aligned(1), may_alias));

static bool would_round(const any_u64 *values, ptrdiff_t count, bool is_signed) {
    uint64_t all = 0, middle = (uint64_t)is_signed << 52;
    for (ptrdiff_t i = 0; i < count; i++)
        all |= values[i] + middle;
    for (ptrdiff_t i = 0; all >> 53 && i < count; i++) {
        uint64_t size = is_signed && values[i] >> 63 ? -values[i] : values[i];
        if (size >> 53 && size >> __builtin_ctzll(size) >> 53)
            return true;
    }
    return false;
}

static unsigned take_partners(lag_block *b) {
    if (b->result == b->given) {
        b->results = b->partners;
        return 0;
    }
    convert()->widen(b->values, b->partners, b->count, b->given);
    convert()->change_domain(b->values, b->count, b->given, b->result);
    bool is_rounded = size_of(b->given) == sizeof(word) &&
                      would_round((const any_u64 *)b->partners, b->count, b->given == FORMAT_I64);
    return is_rounded ? FAULT_OUT_OF_RANGE : 0;
}

static void subtract_singles(any_f32 *restrict to, const any_f32 *x, const any_f32 *y,
                             ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++)
        to[i] = x[i] - y[i];
}

static void subtract_doubles(any_f64 *restrict to, const any_f64 *x, const any_f64 *y,
                             ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++)
        to[i] = x[i] - y[i];
}

static unsigned subtract_floats(lag_block *b) {
    ptrdiff_t parts = parts_of(b->given), count = b->count * parts;
    const void *x = b->elements, *y = b->partners;
    take_faults();
    if (b->room && !is_half(b->given)) {
        b->results = b->room;
        if (b->given == widest_of(b->given))
            subtract_doubles((any_f64 *)b->room, x, y, count);
        else
            subtract_singles((any_f32 *)b->room, x, y, count);
    } else {
        convert()->widen(b->values, x, b->count, b->given);
        convert()->widen(b->spare, y, b->count, b->given);
        for (int part = 0; part < parts; part++) {
            word *restrict to = plane(b->values, part), *restrict other = plane(b->spare, part);
            for (ptrdiff_t i = 0, end = b->count; i < end; i++)
                to[i] -= other[i];
        }
    }
    return take_faults() & (FAULT_OVERFLOW | FAULT_INVALID);
}

/* A difference of 64-bit integers has 65 bits. The top one is its sign: all ones if x < y. */
INLINE uint64_t sign_of_difference(uint64_t x, uint64_t y, uint64_t bias) {
    return -(uint64_t)((int64_t)(x ^ bias) < (int64_t)(y ^ bias));
}

INLINE uint64_t overflows(uint64_t x, uint64_t y, uint64_t bias) {
    return (sign_of_difference(x, y, bias) ^ (x - y)) >> 63;
}

/* Each half is exact in the low bits of a float64, so only their sum rounds. */
INLINE word rounded_difference(uint64_t x, uint64_t y, uint64_t bias) {
    word high = word_of((x - y) >> 32 | bits_of(0x1p84)) - (0x1p84 + 0x1p52);
    word borrow = word_of(sign_of_difference(x, y, bias) & bits_of(0x1p64));
    return high - borrow + word_of((uint32_t)(x - y) | bits_of(0x1p52));
}

static unsigned subtract_integers(lag_block *b) {
    const any_u64 *x = (const any_u64 *)b->elements, *y = (const any_u64 *)b->partners;
    ptrdiff_t count = b->count;
    if (size_of(b->given) < 8) {
        convert()->widen(b->spare, b->elements, count, b->given);
        convert()->widen(planes_from(b->spare, 1), b->partners, count, b->given);
        x = (any_u64 *)plane(b->spare, 0), y = (any_u64 *)plane(b->spare, 1);
    }
    uint64_t bias = b->given == FORMAT_U64 ? INT64_MIN : 0, any = 0;
    word *restrict to = b->values.data;
    if (!is_integer(b->result)) {
        for (ptrdiff_t i = 0; i < count; i++)
            to[i] = rounded_difference(x[i], y[i], bias);
        return 0;
    }
    for (ptrdiff_t i = 0; i < count; i++) {
        ((any_u64 *)to)[i] = x[i] - y[i];
        any |= overflows(x[i], y[i], bias);
    }
    for (ptrdiff_t i = 0; any && i < count; i++)
        if (overflows(x[i], y[i], bias) && !(b->missing && b->missing[i]))
            return FAULT_OUT_OF_RANGE;
    return 0;
}

static unsigned subtract_times(lag_block *b) {
    const any_u64 *x = (const any_u64 *)b->elements, *y = (const any_u64 *)b->partners;
    any_u64 *restrict to = (any_u64 *)(b->room ? b->room : (char *)b->values.data);
    uint64_t any = 0, nat = NAT;
    b->results = b->room;
    for (ptrdiff_t i = 0, count = b->count; i < count; i++) {
        uint64_t is_nat = -(uint64_t)((x[i] == nat) | (y[i] == nat));
        any |= (overflows(x[i], y[i], 0) | (x[i] - y[i] == nat)) & ~is_nat;
        to[i] = ((x[i] - y[i]) & ~is_nat) | (nat & is_nat);
    }
    return any ? FAULT_OUT_OF_RANGE : 0;
}

static unsigned subtract(lag_block *b) {
    return b->is_datetime         ? subtract_times(b)
           : is_integer(b->given) ? subtract_integers(b)
                                  : subtract_floats(b);
}

static const op_traits traits = {.data = 1, .outputs = 1, .formats = ANY_FORMAT};

static const scan_kernels *shift_kernels(UNUSED const scan_job *job) {
    static const lag_kernels k = {{ENGINE_LAG, .grouped = &k.common}, false, take_partners};
    return &k.common;
}

static const scan_kernels *diff_kernels(UNUSED const scan_job *job) {
    static const lag_kernels k = {{ENGINE_LAG, .grouped = &k.common}, true, subtract};
    return &k.common;
}

static format difference_type(format given, UNUSED setting_types settings) {
    return is_integer(given) ? FORMAT_I64 : given;
}

const scan_op PER_ISA(shift) = {
    .name = "shift",
    .traits = &traits,
    .inputs = {{"x", NULL}},
    .parameters = {{"periods", PARAMETER_INTEGER, NULL}, {"fill_value", PARAMETER_ELEMENT, NULL}},
    .element_type = same_type,
    .identity = nan_of,
    .kernels = shift_kernels,
    .algebra = ALGEBRA_DELAY,
    .datetimes = {"mM", NAT, shift_kernels},
};

const scan_op PER_ISA(diff) = {
    .name = "diff",
    .traits = &traits,
    .inputs = {{"x", NULL}},
    .parameters = {{"periods", PARAMETER_INTEGER, NULL}},
    .element_type = difference_type,
    .identity = nan_of,
    .kernels = diff_kernels,
    .algebra = ALGEBRA_DIFFERENCE,
    .datetimes = {"mM", NAT, diff_kernels},
};
