/* Where the windows and the panes of ordinals begin and end. Panes are cut at multiples of the
 * duration, so a cut does not depend on where a chunk or a tile begins. */
#pragma once

#include <float.h>

#include "scan/times.h"
#include "scan/window/kernels.h"

/* How far a window reaches from its own time, in one direction. */
typedef struct {
    uint64_t ticks; /* for integers */
    bool is_closed;
} reach;

typedef struct {
    timeline line;
    bool reverse;
    bool exclusive;  /* a window stops before the rows of its own time */
    bool is_centred; /* if so, all that follows is for half the duration */
    reach back, ahead;
    word duration;
    uint64_t period; /* a pane's span for integers */
    word grid;       /* and for floats: a power of two, whose multiples are exact */
} ruler;

INLINE uint64_t smaller_unsigned(uint64_t a, uint64_t b) { return a < b ? a : b; }

static inline ruler ruler_of(const scan_job *job, timeline line) {
    const job_times *t = &job->times;
    int closed = job->exclusive ? CLOSED_LEFT : job->parameters[CLOSED];
    bool has_start = closed == CLOSED_LEFT || closed == CLOSED_BOTH;
    bool has_end = closed != CLOSED_LEFT && closed != CLOSED_NEITHER;
    ruler r = {line, job->reverse, .is_centred = job->parameters[CENTER], .duration = t->duration};
    uint64_t within = r.is_centred ? t->half_within : t->age_within;
    uint64_t below = r.is_centred ? t->half_below : t->age_below;
    r.exclusive = !has_end && !r.is_centred;
    if (r.is_centred) {
        /* Half of an odd subnormal number lies between two floats, so both ends round inward. */
        bool is_odd = t->duration / 2 * 2 != t->duration;
        r.duration = (t->duration - is_odd * DBL_TRUE_MIN) / 2;
        has_start |= is_odd, has_end |= is_odd;
    }
    r.back = (reach){has_start ? within : below, has_start};
    r.ahead = (reach){has_end ? within : below, has_end};
    r.period = below + (below < UINT64_MAX);
    r.grid = line.is_real ? ldexp(1, ilogb(fmax(r.duration, DBL_TRUE_MIN))) : 0;
    return r;
}

/* Turns a window that stops before its own time into the one that ends there. */
INLINE void include_own_time(ruler *r, const scan_job *job) {
    if (r->exclusive)
        r->back = (reach){job->times.age_below, false}, r->exclusive = false;
}

/* Another thread may have changed the times since they were checked. The window of a NaN could
 * begin anywhere, so this keeps them finite. */
INLINE int64_t finite_ordinal_at(const ruler *r, ptrdiff_t at) {
    int64_t ordinal = ordinal_at(&r->line, at);
    if (__builtin_expect(r->line.is_real && !is_finite_ordinal(ordinal), 0))
        return 0;
    return ordinal;
}

INLINE int64_t real_reaching_back(int64_t ordinal, word duration, bool is_closed) {
    /* The difference, and what its rounding has lost. */
    word time = real_of_ordinal(ordinal), edge = time - duration, taken = edge - time;
    word error = (time - (edge - taken)) - (duration + taken);
    return ordinal_of_real(edge) + (is_closed ? error > 0 : error >= 0);
}

/* The lowest ordinal in the window of `ordinal`. */
INLINE int64_t earliest_with(const ruler *r, int64_t ordinal) {
    if (r->line.is_real)
        return real_reaching_back(ordinal, r->duration, r->back.is_closed);
    return (uint64_t)ordinal - smaller_unsigned(r->back.ticks, (uint64_t)ordinal ^ INT64_MIN);
}

/* The highest, if it is centred. */
INLINE int64_t latest_with(const ruler *r, int64_t ordinal) {
    if (r->line.is_real)
        return -real_reaching_back(-ordinal, r->duration, r->ahead.is_closed);
    return (uint64_t)ordinal + smaller_unsigned(r->ahead.ticks, (uint64_t)INT64_MAX - ordinal);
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
