/* Takes a block's results to memory: with the carry, repaired, shifted and rounded. */
#pragma once

#include "scan/tree/worker.h"

/* Fills the block's results with NaN, once its bundle has settled. */
void write_nans(worker *w);

/* Takes the block from local values to results in memory. */
void finish_block(worker *w, bool tame);

/* Takes the block from elements to results in one pass. If anything is out of the ordinary, it
 * leaves the frontier where it was and returns false. */
bool scan_to_results(worker *w);
