/* Takes a range of a bundle through the tree, block by block. */
#pragma once

#include "scan/tree/worker.h"

/* Whether every line has come to a NaN that will last, and has no fault left to show. */
bool has_settled(worker *w);

/* Takes the positions [first, end) from elements to results. */
void scan_range(worker *w, ptrdiff_t first, ptrdiff_t end);
