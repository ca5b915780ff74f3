/* Arithmetic, as the binding asks for it. */
#pragma once

#include "array/lines.h"
#include "broadcast/kernels.h"

typedef struct {
    binary_kernel *kernel;
    format type; /* to which both operands are cast */
    bool out_is_new;
    line_set set; /* one line through every dimension; the operands are SLOT_X and SLOT_Y */
} binary_job;
