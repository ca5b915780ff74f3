/* Takes positions of a bundle from elements to results, a block at a time. */
#pragma once

#include "scan/step/worker.h"

/* Takes the positions [first, end). */
void step_range(worker *w, ptrdiff_t first, ptrdiff_t end);

/* As step_range, from speculative states. It gives up, and returns false, at any sign of a fault,
 * since the true states may have none. */
bool speculate_range(worker *w, ptrdiff_t first, ptrdiff_t end);

/* Advances the state of one line, and writes no results. It too gives up, and returns false, at a
 * fault. */
bool skim_range(worker *w, ptrdiff_t first, ptrdiff_t end);
