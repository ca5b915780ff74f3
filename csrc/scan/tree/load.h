/* Brings a block's elements to the kernels: cast, with gaps filled and segments flagged. */
#pragma once

#include "scan/tree/worker.h"

/* How many blocks ahead a chained thread prefetches. */
enum { CHAIN_LOOKAHEAD = 4 };

/* Fill the planes of block.x: the elements, and the reset flags. */
void load_elements(worker *w);
void load_reset_plane(worker *w);

/* Points block.source at the elements, where they lie if the kernels can read them there. */
void find_source(worker *w);

/* Writes each element's index along the axis; as ~index where `gaps`, if given, has a flag. */
void number_elements(const worker *w, word *to, const word *gaps);
