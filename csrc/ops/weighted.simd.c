/* Weighted sums and means of windows. Each adds its terms from the oldest, so that vectors along a
 * line and a stream's plain loop give the same bits. A weight of 0 has no term. */
#include "ops/weighted.h"

#include "base/control.h"
#include "ops/line_windows.h"

enum { VECTORS = 8, AT_ONCE = VECTORS * LANES };

INLINE const word *weights_in(const word *parameters) {
    return (const word *)(intptr_t)bits_of(parameters[WEIGHTS]);
}

static void convolve(word *sums, const word *values, ptrdiff_t count, const word *weights,
                     ptrdiff_t size) {
    for (ptrdiff_t k = 0; k < count; k += AT_ONCE) {
        vec sum[VECTORS] = {0};
        for (ptrdiff_t j = 0; j < size; j++)
            if (weights[j])
                UNROLLED (v, VECTORS)
                    sum[v] += weights[j] * load(values + k + j + v * LANES);
        UNROLLED (v, VECTORS)
            store(sums + k + v * LANES, sum[v]);
    }
}

/* A weight that has overflowed would give 0, and so hide the fault. */
INLINE vec mean_of(vec sum, vec weight) {
    return choose(equal(weight, splat(0)) | ~is_finite(weight), splat(NAN), sum / weight);
}

INLINE bool slide(const line_windows *w, bool is_mean) {
    arena a = {w->scratch, 0};
    const word *weights = weights_in(w->parameters) + w->trimmed;
    ptrdiff_t positions = w->count + w->size - 1;
    const word *counts = count_values(w, &a);
    word *terms = take_words(&a, positions + AT_ONCE), *totals = take_words(&a, w->count + AT_ONCE);
    mask has_gaps = {0};
    for (ptrdiff_t at = 0; at < positions + AT_ONCE; at += LANES) {
        mask missing = is_nan(load(w->values + at));
        store(terms + at, zero_where(missing, load(w->values + at)));
        has_gaps |= missing & first_lanes(positions - at);
    }
    convolve(w->results, terms, w->count, weights, w->size);

    /* Without gaps, the first window's weight is that of all. */
    ptrdiff_t step = any(has_gaps), weighed = step ? w->count : LANES;
    for (ptrdiff_t at = 0; is_mean && at < weighed + w->size - 1 + AT_ONCE; at += LANES)
        store(terms + at, step ? zero_where(is_nan(load(w->values + at)), splat(1)) : splat(1));
    if (is_mean)
        convolve(totals, terms, weighed, weights, w->size);

    mask is_unsound = {0};
    for (ptrdiff_t k = 0; k < w->count; k += LANES) {
        vec sum = load(w->results + k), y = is_mean ? mean_of(sum, load(totals + k * step)) : sum;
        mask lacks = has_too_few(w->parameters, load(counts + k));
        store(w->results + k, choose(lacks, splat(NAN), y));
        is_unsound |= ~is_finite(y) & ~lacks & first_lanes(w->count - k);
    }
    return any(is_unsound);
}

INLINE word live(const live_line *w, bool is_mean) {
    const word *after = weights_in(w->parameters) + (ptrdiff_t)w->parameters[WINDOW_SIZE];
    word sum = 0, total = 0;
    ptrdiff_t count = 0;
    for (ptrdiff_t at = w->start; at < w->stop; at++) {
        word x = ring_row(w->ring, at)[w->line], weight = after[at - w->stop];
        count += !isnan(x);
        if (weight && !isnan(x))
            sum += weight * x, total += weight;
    }
    if (count >= w->parameters[MIN_PERIODS])
        return is_mean ? mean_of(splat(sum), splat(total))[0] : sum;
    take_faults(); /* which no result shows */
    return NAN;
}

static bool slide_sums(const line_windows *w) { return slide(w, false); }
static bool slide_means(const line_windows *w) { return slide(w, true); }
static word live_sum(const live_line *w) { return live(w, false); }
static word live_mean(const live_line *w) { return live(w, true); }

DEFINE_HOLISTIC(PER_ISA(weighted_sum), 1, slide_sums, live_sum, UNORDERED);
DEFINE_HOLISTIC(PER_ISA(weighted_mean), 1, slide_means, live_mean, UNORDERED);
