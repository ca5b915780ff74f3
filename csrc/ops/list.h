/* Every operation. Each has its record, PER_ISA(name), in a file of this folder. */
#pragma once

#include "scan/operation.h"

// clang-format off
#define EACH_OPERATION(X) \
    X(cumsum) \
    X(cumprod) \
    X(cummax) \
    X(cummin) \
    X(cumargmax) \
    X(cumargmin) \
    X(logcumsumexp) \
    X(linrec) \
    X(ffill) \
    X(cumcount) \
    X(cummean) \
    X(cumvar) \
    X(cumstd) \

// clang-format on

#define DECLARE_OPERATION(name) extern const scan_op EACH_ISA(, name);
EACH_OPERATION(DECLARE_OPERATION)

/* The record at this place in the list, for the instruction set in use. NULL past the last. */
const scan_op *operation_at(size_t index);
