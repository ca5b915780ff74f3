/* The total of an operation over some axes. */
#pragma once

#include "array/lines.h"
#include "scan/operation.h"

typedef struct {
    const scan_op *op; /* one that has folds */
    format type;       /* the elements' type after any cast */
    line_set set;      /* `along` has the reduced dimensions, through which `out` does not move */
} reduce_job;

/* Runs a job that has at least one element. Returns its faults, or OUT_OF_MEMORY. */
int run_reduce(reduce_job *job);
