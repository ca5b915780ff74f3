/* sum and prod. */
#pragma once

#include "array/lines.h"
#include "scan/kernels.h"

typedef struct {
    scan_kind kind; /* SCAN_SUM or SCAN_PRODUCT */
    format type;    /* the elements' type after any cast */
    line_set set;   /* `along` has the reduced dimensions, through which `out` does not move */
} reduce_job;

/* Runs a job that has at least one element. Returns its faults, or OUT_OF_MEMORY. */
int run_reduce(reduce_job *job);
