/* Windows by time. Panes are cut at multiples of the duration, so a cut does not depend on where a
 * chunk or a tile begins. */
#pragma once

#include "scan/window/pieces.h"

/* These buffers grow with the fullest window. They start with no memory and no room, and the caller
 * frees `memory`. */
typedef struct {
    word *memory;
    ptrdiff_t room; /* in positions */
    planes inputs, outputs;
    word *suffixes;
    int64_t *ordinals, *starts, *ends;
} timed_buffers;

/* Takes the panes of a run that begin in [first, end). Returns whether there was memory. */
bool slide_timed(timed_buffers *t, piece_buffers *io, piece *run, ptrdiff_t first, ptrdiff_t end);

/* The first position of a run that the windows of later elements may need. */
ptrdiff_t timed_tail(const window_plan *plan, const piece *run);
