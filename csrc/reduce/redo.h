/* The plain loop, for the lines whose folded totals are in doubt.
 *
 * If no step of the fold has left the range, its infinities, zeros and NaNs came from the elements,
 * and stand. Otherwise the loop takes such lines again, and decides their totals and faults. The
 * CPU's flags speak for a whole bundle, so the loop must not change a total that would have stood.
 */
#pragma once

#include "reduce/folder.h"

/* Corrects the totals of a bundle of floats that has been folded whole. */
void redo_wild_lines(folder *f, ptrdiff_t bundle);
