/* The `weights` of a window's sum and mean. */
#pragma once

#include "ops/rolling.h"
#include "scan/window/holistic_kernels.h"

enum { WEIGHTS = OWN_PARAMETER };

// clang-format off
#define WEIGHTS_PARAMETER {"weights", PARAMETER_SERIES, NULL}
// clang-format on

INLINE bool has_weights(const word *parameters) { return bits_of(parameters[WEIGHTS]); }

static inline const char *settle_weights(scan_options *options, word least) {
    if (has_weights(options->parameters)) {
        if (options->by_time)
            return "weights cannot be used with times";
        if (options->series_length != options->parameters[WINDOW_SIZE])
            return "weights must have as many items as window says";
        options->why_floating = "weights give fractions";
    }
    return settle_window(options, least);
}

extern const holistic_kernels PER_ISA(weighted_sum), PER_ISA(weighted_mean);
