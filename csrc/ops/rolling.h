/* What the records of the moving windows share. */
#pragma once

#include "scan/window/define.h"

/* With fewer values than `least`, a result is missing whatever min_periods says. */
static inline const char *settle_window(scan_options *options, word least) {
    word *p = options->parameters;
    bool by_time = options->by_time;
    if (isinf(p[MIN_PERIODS]))
        p[MIN_PERIODS] = by_time ? 1 : p[WINDOW_SIZE];
    if (!by_time && p[MIN_PERIODS] > p[WINDOW_SIZE])
        return "min_periods must not exceed window";
    if (p[CENTER] && (by_time || options->exclusive))
        return by_time ? "center cannot be used with times"
                       : "center cannot be used with exclusive";
    p[MIN_PERIODS] = fmax(p[MIN_PERIODS], least);
    /* A run's first window has its own element, and any later ones that the run has. */
    word own = !options->exclusive, later = p[CENTER] ? floor((p[WINDOW_SIZE] - 1) / 2) : 0;
    if (p[MIN_PERIODS] > own + later)
        options->why_not_integer =
            "an integer dtype cannot hold a missing result, so it needs min_periods=1 and no "
            "exclusive, or min_periods=0 in a sum, or else a masked array";
    options->may_lack_without_gaps = p[MIN_PERIODS] > own;
    return NULL;
}

static inline const char *needs_values(scan_options *options) { return settle_window(options, 1); }

static inline const char *needs_more_than_ddof(scan_options *options) {
    return settle_window(options, 1 + options->parameters[WINDOW_DDOF]);
}

// clang-format off
#define WINDOW_PARAMETERS \
    {"window", PARAMETER_SIZE}, {"min_periods", PARAMETER_CAPACITY}, {"center", PARAMETER_FLAG}
// clang-format on

/* The record of a statistic of one operand or of a pair, whose kernels function_kernels chooses. */
#define WINDOW_RECORD(function, operands, accepted, ...)                                           \
    static const op_traits function##_traits = {.data = operands,                                  \
                                                .outputs = 1,                                      \
                                                .formats = accepted,                               \
                                                .options = TAKES_DTYPE | TAKES_EXCLUSIVE};         \
    const scan_op PER_ISA(function) = {                                                            \
        .name = #function,                                                                         \
        .traits = &function##_traits,                                                              \
        .inputs = {{"x", NULL}, {operands == 2 ? "y" : NULL, NULL}},                               \
        .element_type = floated_integers,                                                          \
        .identity = zero_of,                                                                       \
        .kernels = function##_kernels,                                                             \
        .duration = "window",                                                                      \
        .mixes_ranks = true,                                                                       \
        __VA_ARGS__}
