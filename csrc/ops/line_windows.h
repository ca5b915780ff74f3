/* What holistic kernels share: the count of each window's values, and keys that order them. */
#pragma once

#include "array/arena.h"
#include "base/whole.h"
#include "scan/window/holistic_kernels.h"

INLINE void *take_words(arena *a, ptrdiff_t words) { return take_planes(a, 1, words, 0).data; }

/* By count, these include the missing ones beyond the run's end. */
INLINE ptrdiff_t positions_of(const line_windows *w) {
    return w->starts ? w->length : w->count + w->size - 1;
}

/* Whether the windows suit an algorithm in vectors, which is quicker only for short ones. */
INLINE bool are_short(const line_windows *w, ptrdiff_t longest) {
    bool is_short = !w->starts && w->size <= longest;
    if (w->report)
        add_fact(w->report, "short_windows", is_short * w->count);
    return is_short;
}

INLINE mask has_too_few(const word *parameters, vec count) {
    return above(splat(parameters[MIN_PERIODS]), count);
}

static inline const word *count_values(const line_windows *w, arena *a) {
    word *counts = take_words(a, w->count);
    arena rest = *a;
    ptrdiff_t positions = positions_of(w) + LANES;
    int64_t *before = take_words(&rest, positions + 1), total = before[0] = 0;
    const word *gaps = w->gaps;
    UNROLL_BY(4)
    for (ptrdiff_t at = 0; at < positions; at++)
        before[at + 1] = total += !isnan(gaps[at]);
    for (ptrdiff_t k = 0; !w->starts && k < w->count; k += LANES)
        store(counts + k,
              as_reals(load_integers(before + k + w->size) - load_integers(before + k)));
    for (ptrdiff_t k = 0; w->starts && k < w->count + LANES; k++)
        counts[k] = k < w->count ? before[w->stops[k]] - before[w->starts[k]] : 0;
    return counts;
}

/* The order_key of each element, or with `descends` its complement. A missing element has the
 * highest, which an integer may have too. They go on through the slack. */
static inline int64_t *order_keys(const line_windows *w, ordering order, bool descends, arena *a) {
    ptrdiff_t positions = positions_of(w) + LINE_SLACK - 2 * PLANE_SLACK;
    int64_t *keys = take_words(a, positions), flip = order_key(0, w->domain, order) ^ -descends;
    const word *values = w->values, *gaps = w->gaps;
    const bool is_real = w->domain == REAL;
    for (ptrdiff_t at = 0; at < positions; at += LANES) {
        uvec key =
            (uvec)(is_real && order == BY_VALUE ? load(values + at) + 0.0 : load(values + at));
        if (is_real)
            key ^= -(key >> 63) >> 1;
        store_integers(keys + at, (ivec)choose(is_nan(load(gaps + at)), splat(word_of(INT64_MAX)),
                                               (vec)((ivec)key ^ flip)));
    }
    return keys;
}
