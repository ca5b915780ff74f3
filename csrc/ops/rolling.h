/* What the records of the moving windows share. */
#pragma once

#include "scan/window/define.h"

/* With fewer values than `least`, a result is missing whatever min_periods says. */
static inline const char *settle_window(scan_job *job, word least) {
    word *p = job->parameters;
    memmove(p, p + job->op->is_paired, (WINDOW_DDOF + 1) * sizeof *p);
    bool by_time = has_times(job);
    if (isinf(p[MIN_PERIODS]))
        p[MIN_PERIODS] = by_time ? 1 : p[WINDOW_SIZE];
    if (!by_time && p[MIN_PERIODS] > p[WINDOW_SIZE])
        return "min_periods must not exceed window";
    if (p[CENTER] && (by_time || job->exclusive))
        return by_time ? "center cannot be used with times"
                       : "center cannot be used with exclusive";
    if (is_integer(job->type) && !job->can_lack && (p[MIN_PERIODS] != 1 || job->exclusive))
        return "an integer dtype cannot hold a missing result, so it needs min_periods=1 and no "
               "exclusive, or else a masked array";
    p[MIN_PERIODS] = fmax(p[MIN_PERIODS], least + p[WINDOW_DDOF]);
    return NULL;
}

static inline const char *needs_values(scan_job *job) { return settle_window(job, 1); }

#define WINDOW_ARGUMENTS                                                                           \
    {"window", ARGUMENT_SIZE, NULL}, {"min_periods", ARGUMENT_CAPACITY, NULL}, {                   \
        "center", ARGUMENT_FLAG, NULL                                                              \
    }

#define WINDOW_RECORD(function, ...)                                                               \
    const scan_op PER_ISA(function) = {.name = #function,                                          \
                                       .operand = "x",                                             \
                                       .duration = "window",                                       \
                                       .is_window = true,                                          \
                                       .element_type = floated_integers,                           \
                                       .always_skips = true,                                       \
                                       .may_lack = true,                                           \
                                       .identity = zero_of,                                        \
                                       .kernels = function##_kernels,                              \
                                       __VA_ARGS__}
