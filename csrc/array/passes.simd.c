#include "array/passes.h"
#include "base/rough.h"

static void fill(word *to, word value, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++)
        to[i] = value;
}

static void replace(word *values, const word *flags, word value, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i += LANES)
        store(values + i, choose(is_set(load(flags + i)) & first_lanes(count - i), splat(value),
                                 load(values + i)));
}

static void merge(word *values, const word *flags, const word *from, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i += LANES)
        store(values + i, choose(is_set(load(flags + i)) & first_lanes(count - i), load(from + i),
                                 load(values + i)));
}

static void flag_nans(word *flags, const word *values, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i += LANES)
        store(flags + i, (vec)((ivec)load(flags + i) | (is_nan(load(values + i)) & 1)));
}

static bool flag_not_finite(word *flags, const word *real, const word *imag, ptrdiff_t count,
                            bool spares_nans) {
    ptrdiff_t whole = count & -LANES;
    vec most = {0};
    for (ptrdiff_t i = 0; i < whole; i += LANES)
        most = roughly_greater(
            most, roughly_greater(magnitude(load(real + i)), magnitude(load(imag + i))));
    mask rest = ~(is_finite(load(real + whole)) & is_finite(load(imag + whole)));
    if (!any(~is_finite(most) | (rest & first_lanes(count - whole))))
        return false;

    mask found = {0};
    for (ptrdiff_t i = 0; i < count; i += LANES) {
        vec re = load(real + i), im = load(imag + i);
        mask infinite = ~(is_finite(re) & is_finite(im));
        if (spares_nans)
            infinite &= ~(is_nan(re) & is_nan(im));
        if (i + LANES > count)
            infinite &= first_lanes(count - i);
        store(flags + i, (vec)(infinite & 1));
        found |= infinite;
    }
    return any(found);
}

static void number(word *to, const window *w, int64_t first, int64_t step, const word *flags) {
    ptrdiff_t runs = w->by_rows ? w->lines : w->count, items = w->by_rows ? w->count : w->lines;
    int64_t run_step = w->by_rows ? 0 : step, item_step = w->by_rows ? step : 0;
    ivec start = lane_numbers() * item_step + first;
    for (ptrdiff_t run = 0; run < runs; run++, start += run_step) {
        ivec numbers = start;
        for (ptrdiff_t i = 0; i < items; i += LANES, numbers += LANES * item_step)
            store(to + run * items + i, (vec)numbers);
    }
    for (ptrdiff_t i = 0; flags && i < runs * items; i += LANES)
        store(to + i, (vec)((ivec)load(to + i) ^ is_set(load(flags + i))));
}

const pass_kernels PER_ISA(passes) = {fill, replace, flag_nans, flag_not_finite, number, merge};
