/* Takes positions of a bundle from elements to results, a block at a time. */
#pragma once

#include "scan/step/worker.h"

/* Takes the positions [first, end). */
void step_range(worker *w, ptrdiff_t first, ptrdiff_t end);

/* The same, for states that may be wrong. It gives up, and returns false, at any sign of a fault.
 */
bool guess_range(worker *w, ptrdiff_t first, ptrdiff_t end);

/* Likewise gives up, and works out no results: only the state of one line. */
bool skim_range(worker *w, ptrdiff_t first, ptrdiff_t end);
