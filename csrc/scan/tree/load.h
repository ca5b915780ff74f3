/* Brings a block's elements to the kernels: cast, with gaps filled and segments flagged. */
#pragma once

#include "scan/tree/worker.h"

/* Fill the planes of block.x: the elements, and the reset flags. */
void load_elements(worker *w);
void load_reset_plane(worker *w);

/* Points block.source at the elements, where they lie if the kernels can read them there. */
void find_source(worker *w);

/* Writes each element's index along the axis; as ~index where `gaps`, if given, has a flag. */
void number_elements(const worker *w, word *to, const word *gaps);

/* After find_source, makes a chained block as long as what is prefetched, up to `end` at most, if
 * it needs no buffer. */
void lengthen_block(worker *w, ptrdiff_t end);
