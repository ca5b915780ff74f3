/* Threads that share long lines, a tile each, and hand the state along. */
#pragma once

#include "parallel/pages.h"
#include "scan/step/plan.h"

/* Returns the faults, or OUT_OF_MEMORY. */
int run_relay(const step_plan *plan, const fresh_pages *pages);
