/* A reduction, as the binding asks for it. */
#pragma once

#include "array/lines.h"
#include "scan/operation.h"

typedef struct {
    const scan_op *op; /* one that has folds */
    format type;       /* the elements' type after any cast */
    line_set set;      /* `along` has the reduced dimensions, through which `out` does not move */
} reduce_job;
