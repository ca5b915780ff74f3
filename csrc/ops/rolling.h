/* What the records of the moving windows share. */
#pragma once

#include "scan/window/kernels.h"

/* With fewer values than `least`, a result is missing whatever min_periods says. */
static inline const char *settle_window(scan_options *options, word least) {
    word *p = options->parameters;
    bool by_time = options->by_time;
    if (isinf(p[MIN_PERIODS]))
        p[MIN_PERIODS] = by_time ? 1 : p[WINDOW_SIZE];
    if (!by_time && p[MIN_PERIODS] > p[WINDOW_SIZE])
        return "min_periods must not exceed window";
    if (options->exclusive && (p[CENTER] || p[CLOSED]))
        return p[CENTER] ? "center cannot be used with exclusive"
                         : "closed cannot be used with exclusive, which is the same as 'left'";
    if (p[CLOSED] && !by_time)
        return "closed needs times";
    p[MIN_PERIODS] = fmax(p[MIN_PERIODS], least);
    /* A run's first window has its own element, and any later ones that the run has. */
    bool is_open = p[CLOSED] == CLOSED_LEFT || p[CLOSED] == CLOSED_NEITHER;
    word own = p[CENTER] || !(options->exclusive || is_open);
    word later = !p[CENTER] ? 0 : by_time ? INFINITY : floor((p[WINDOW_SIZE] - 1) / 2);
    if (p[MIN_PERIODS] > own + later)
        options->why_not_integer =
            "an integer dtype cannot hold a missing result, so it needs min_periods=1 and a "
            "window with its own row (no exclusive, and closed on the right), or min_periods=0 in "
            "a sum, or else a masked array";
    options->may_lack_without_gaps = p[MIN_PERIODS] > own;
    return NULL;
}

static inline const char *needs_values(scan_options *options) { return settle_window(options, 1); }

enum { DDOF = OWN_PARAMETER };

static inline const char *needs_more_than_ddof(scan_options *options) {
    return settle_window(options, 1 + options->parameters[DDOF]);
}

// clang-format off
#define WINDOW_ENDS \
    {"center", PARAMETER_FLAG, NULL}, {"closed", CHOICES("", "right", "left", "both", "neither")}
#define WINDOW_PARAMETERS \
    {"window", PARAMETER_SIZE, NULL}, {"min_periods", PARAMETER_CAPACITY, NULL}, WINDOW_ENDS
// clang-format on

/* The record of a window that has these op_traits. The rest are its other fields. */
#define ANY_WINDOW_RECORD(function, operands, shape, ...)                                          \
    const scan_op PER_ISA(function) = {                                                            \
        .name = #function,                                                                         \
        .traits = shape,                                                                           \
        .inputs = {{"x", NULL}, {operands == 2 ? "y" : NULL, NULL}},                               \
        .identity = zero_of,                                                                       \
        .duration = "window",                                                                      \
        .mixes_ranks = true,                                                                       \
        __VA_ARGS__}

/* The record of a statistic of one operand or of a pair, whose kernels function_kernels chooses. */
#define WINDOW_RECORD(function, operands, accepted, ...)                                           \
    static const op_traits function##_traits = {.data = operands,                                  \
                                                .outputs = 1,                                      \
                                                .formats = accepted,                               \
                                                .options = TAKES_DTYPE | TAKES_EXCLUSIVE};         \
    ANY_WINDOW_RECORD(function, operands, &function##_traits, .element_type = floated_integers,    \
                      .kernels = function##_kernels, __VA_ARGS__)
