/* Takes stretches through holistic kernels. */
#pragma once

#include "scan/window/holistic_kernels.h"
#include "scan/window/stretch.h"

/* Reads `positions` elements of a run from `lowest`, and writes the results of the windows that `w`
 * describes. The buffers have room for those and for the slack. */
void slide_lines(stretch_buffers *s, piece_buffers *io, const piece *run, ptrdiff_t lowest,
                 ptrdiff_t positions, line_windows w);

/* Takes the windows by count of the rows [first, end). Returns whether there was memory. */
bool slide_holistic(stretch_buffers *s, piece_buffers *io, piece *run, ptrdiff_t first,
                    ptrdiff_t end);
