/* What the records of ranks and arg-extremes share. They compare their elements as they are. */
#pragma once

#include "ops/line_windows.h"
#include "ops/rolling.h"

static const op_traits place_traits = {.data = 1,
                                       .outputs = 1,
                                       .results = {RESULT_PLACE},
                                       .formats = ORDERED,
                                       .options = TAKES_DTYPE | TAKES_EXCLUSIVE};

/* Defines the kernel_choice `name`. Integers have a second plane, for their gaps. */
#define DEFINE_PLACES(name, slide, live)                                                           \
    static DEFINE_HOLISTIC(name##_of_reals, 1, slide, live, BY_VALUE);                             \
    static DEFINE_HOLISTIC(name##_of_integers, 2, slide, live, BY_VALUE);                          \
    static const scan_kernels *name(const scan_job *job) {                                         \
        return &(is_integer(job->type) ? &name##_of_integers : &name##_of_reals)->common.common;   \
    }

#define PLACE_RECORD(function, ...)                                                                \
    ANY_WINDOW_RECORD(function, 1, &place_traits, .element_type = same_type, __VA_ARGS__)
