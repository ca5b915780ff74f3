/* Takes a block's results to memory: with the carry, repaired, shifted and rounded. */
#pragma once

#include "scan/tree/worker.h"

/* Gives the block of a settled bundle its results. */
void write_nans(worker *w);

/* Takes the block from local values to results in memory. */
void finish_block(worker *w, bool tame);

/* Takes the block from elements to results in one pass. If anything is out of the ordinary, it
 * leaves the cursor where it was and returns false. */
bool scan_to_results(worker *w);
