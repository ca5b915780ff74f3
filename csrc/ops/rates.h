/* The four ways to say how fast weights fall. */
#pragma once

#include <float.h>

#include "ops/decay.h"

/* The first parameters, as they are given. */
enum { ALPHA, SPAN, COM, HALFLIFE, AFTER_RATES };

// clang-format off
#define RATES \
    {"alpha", PARAMETER_REAL, NULL}, {"span", PARAMETER_REAL, NULL}, \
    {"com", PARAMETER_REAL, NULL}, {"halflife", PARAMETER_REAL, NULL}
// clang-format on

static const char *find_alpha(const word given[], word *alpha, word *decay) {
    word span = given[SPAN], com = given[COM], halflife = given[HALFLIFE];
    if (!isnan(halflife)) {
        vec left, lost;
        halvings(splat(1 / halflife), &left, &lost);
        /* However short the halflife, an infinity stays. */
        *alpha = lost[0], *decay = fmax(left[0], DBL_MIN);
        return halflife > 0 ? NULL : "halflife must be positive";
    }
    if (!isnan(given[ALPHA])) {
        *alpha = given[ALPHA], *decay = 1 - *alpha;
        return 0 < *alpha && *alpha <= 1 ? NULL : "alpha must be above 0, and at most 1";
    }
    com = isnan(span) ? com : (span - 1) / 2;
    *alpha = 1 / (1 + com), *decay = com / (1 + com);
    return com >= 0 ? NULL : isnan(span) ? "com must be at least 0" : "span must be at least 1";
}

/* Gives alpha and 1 - alpha, which mean nothing by time. Returns why the rates are wrong, or NULL.
 */
static const char *read_rates(const scan_options *options, bool ignores_na, word *alpha,
                              word *decay) {
    int rates = 0;
    *alpha = *decay = 0;
    for (int k = ALPHA; k < AFTER_RATES; k++)
        rates += !isnan(options->parameters[k]);
    if (rates != 1)
        return "exactly one of alpha, span, com and halflife must be given";
    if (options->by_time)
        return ignores_na ? "ignore_na cannot be used with times" : NULL;
    return find_alpha(options->parameters, alpha, decay);
}

/* The values that a result needs. */
INLINE word least_values(word min_periods, int fewest) {
    return fmax(isinf(min_periods) ? 0 : min_periods, fewest);
}
