/* The total of an operation over some axes. */
#pragma once

#include "reduce/job.h"

/* Runs a job that has at least one element. Returns its faults, or OUT_OF_MEMORY. */
int run_reduce(reduce_job *job);
