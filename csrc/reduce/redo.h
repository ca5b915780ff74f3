/* The plain loop, for the lines whose folded totals are in doubt.
 *
 * If no step of the fold has left the range, its infinities, zeros and NaNs came from the elements,
 * and are right. Otherwise the loop takes such lines again, and decides their totals and faults.
 * The CPU's flags cover a whole bundle, so the loop also gets lines that were right, and must not
 * change those. */
#pragma once

#include "reduce/folder.h"

/* Corrects the totals of a bundle of floats that has been folded whole. */
void redo_wild_lines(folder *f, ptrdiff_t bundle);
