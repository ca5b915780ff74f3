/* Threads that share a long bundle, a tile each, and hand the carry along. */
#pragma once

#include "scan/tree/plan.h"

/* Returns the faults, or OUT_OF_MEMORY. */
int run_chained(const tree_plan *plan);
