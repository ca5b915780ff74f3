#include "array/passes.h"
#include "base/integer.h"

static void fill(word *to, word value, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++)
        to[i] = value;
}

static void replace(word *values, const word *flags, word value, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i += LANES)
        store(values + i, choose(is_set(load(flags + i)) & first_lanes(count - i), splat(value),
                                 load(values + i)));
}

static void copy_unless(word *to, const char *from, const char *bytes, word value,
                        ptrdiff_t count) {
    ptrdiff_t i = 0;
    for (; i + LANES <= count; i += LANES)
        store(to + i, choose(-load_integers(bytes + i, 1, false) >> 63, splat(value),
                             load_bytes(from + i * sizeof(word))));
    for (; i < count; i++)
        memcpy(to + i, bytes[i] ? (const char *)&value : from + i * sizeof(word), sizeof(word));
}

static void mark_nans(char *restrict bytes, const char *restrict from, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++) {
        word value;
        memcpy(&value, from + i * sizeof value, sizeof value);
        bytes[i] = isnan(value);
    }
}

static void merge(word *values, const word *flags, const word *from, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i += LANES)
        store(values + i, choose(is_set(load(flags + i)) & first_lanes(count - i), load(from + i),
                                 load(values + i)));
}

static void flag_nans(word *flags, const word *values, ptrdiff_t count, bool are_datetimes) {
    for (ptrdiff_t i = 0; i < count; i += LANES) {
        mask missing = are_datetimes ? is_nat(load(values + i)) : is_nan(load(values + i));
        store(flags + i, (vec)((ivec)load(flags + i) | (missing & 1)));
    }
}

static bool flag_not_finite(word *flags, const word *real, const word *imag, ptrdiff_t count,
                            bool flags_zeros) {
    mask found = {0};
    for (ptrdiff_t i = 0; i < count; i += LANES) {
        vec re = load(real + i), im = load(imag + i);
        mask wild =
            ~(is_finite(re) & is_finite(im)) | (equal(re, splat(0)) & -(int64_t)flags_zeros);
        wild &= first_lanes(count - i);
        store(flags + i, (vec)(wild & 1));
        found |= wild;
    }
    return any(found);
}

static void number(word *to, const slice *s, int64_t first, int64_t step, const word *flags) {
    ptrdiff_t stretches = s->by_rows ? s->lines : s->count,
              items = s->by_rows ? s->count : s->lines;
    int64_t stretch_step = s->by_rows ? 0 : step, item_step = s->by_rows ? step : 0;
    ivec start = lane_numbers() * item_step + first;
    for (ptrdiff_t stretch = 0; stretch < stretches; stretch++, start += stretch_step) {
        ivec numbers = start;
        for (ptrdiff_t i = 0; i < items; i += LANES, numbers += LANES * item_step)
            store(to + stretch * items + i, (vec)numbers);
    }
    for (ptrdiff_t i = 0; flags && i < stretches * items; i += LANES)
        store(to + i, (vec)((ivec)load(to + i) ^ is_set(load(flags + i))));
}

const pass_kernels PER_ISA(passes) = {fill,   replace,     flag_nans, flag_not_finite,
                                      number, copy_unless, mark_nans, merge};
