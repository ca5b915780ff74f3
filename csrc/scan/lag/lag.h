/* The lag engine, for a call that has all of its elements at hand. */
#pragma once

#include "scan/job.h"

extern const scan_engine lag_engine;

/* Writes only the results from a position on. Returns the faults, or OUT_OF_MEMORY. */
int run_lags_from(const scan_job *job, ptrdiff_t first);
