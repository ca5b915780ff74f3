/* Where the windows and the panes of ordinals begin and end. Panes are cut at multiples of the
 * duration, so a cut does not depend on where a chunk or a tile begins. */
#pragma once

#include "scan/times.h"

typedef struct {
    timeline line;
    bool exclusive, reverse;
    uint64_t reach, period; /* for integers: the greatest age in a window, and a pane's span */
    word duration;
    word grid; /* a pane's span for floats: a power of two, whose multiples are exact */
} ruler;

INLINE uint64_t smaller_unsigned(uint64_t a, uint64_t b) { return a < b ? a : b; }

static inline ruler ruler_of(const scan_job *job, timeline line) {
    const job_times *t = &job->times;
    ruler r = {line, job->exclusive, job->reverse, .duration = t->duration};
    r.period = t->age_below + (t->age_below < UINT64_MAX);
    r.reach = job->exclusive ? t->age_within : t->age_below;
    r.grid = r.line.is_real ? ldexp(1, ilogb(t->duration)) : 0;
    return r;
}

/* Another thread may have changed the times since they were checked. The window of a NaN could
 * begin anywhere, so this keeps them finite. */
INLINE int64_t finite_ordinal_at(const ruler *r, ptrdiff_t at) {
    int64_t ordinal = ordinal_at(&r->line, at);
    if (__builtin_expect(r->line.is_real && !is_finite_ordinal(ordinal), 0))
        return 0;
    return ordinal;
}

/* The lowest ordinal in the window of `ordinal`. */
INLINE int64_t earliest_with(const ruler *r, int64_t ordinal) {
    if (!r->line.is_real)
        return (uint64_t)ordinal - smaller_unsigned(r->reach, (uint64_t)ordinal ^ INT64_MIN);
    /* The difference, and what its rounding has lost. */
    word time = real_of_ordinal(ordinal), edge = time - r->duration, taken = edge - time;
    word error = (time - (edge - taken)) - (r->duration + taken);
    return ordinal_of_real(edge) + (r->exclusive ? error > 0 : error >= 0);
}

static inline int64_t last_in_pane(const ruler *r, int64_t ordinal) {
    if (r->line.is_real) {
        word cuts = floor(real_of_ordinal(ordinal) / r->grid);
        return fabs(cuts) < 0x1p52 ? ordinal_of_real((cuts + 1) * r->grid) - 1 : ordinal;
    }
    uint64_t phase = ordinal >= 0 ? ordinal % r->period : r->period - 1 - ~ordinal % r->period;
    /* In reverse an ordinal is one less than the negated time. */
    phase = r->reverse && ++phase == r->period ? 0 : phase;
    return ordinal + smaller_unsigned(r->period - 1 - phase, (uint64_t)INT64_MAX - ordinal);
}
