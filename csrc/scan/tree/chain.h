/* Threads that share a long bundle, a turn of a few tiles each, and hand the carry along. */
#pragma once

#include "parallel/pages.h"
#include "scan/tree/plan.h"

/* Returns the faults, or OUT_OF_MEMORY. */
int run_chained(const tree_plan *plan, const fresh_pages *pages);
