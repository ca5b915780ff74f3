/* Takes positions of a bundle from elements to results, a block at a time. */
#pragma once

#include "scan/step/worker.h"

/* Takes the positions [first, end). A total writes no results. */
void step_range(worker *w, ptrdiff_t first, ptrdiff_t end);

/* Loads the gaps and the resets of the slice, which after step_range is its last block. */
void load_flags(worker *w);

/* As step_range, from speculative states. It gives up, and returns false, at any sign of a fault,
 * since the true states may have none. It leaves out an opaque result. */
bool speculate_range(worker *w, ptrdiff_t first, ptrdiff_t end);

/* Advances the states, and writes no results. It too gives up, and returns false, at a fault. The
 * states of groups are then lost. */
bool skim_range(worker *w, ptrdiff_t first, ptrdiff_t end);
