/* Windows by time. */
#pragma once

#include "scan/window/pieces.h"
#include "scan/window/ruler.h"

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

/* The position in a run at which the window of another begins. */
ptrdiff_t start_of_window(const ruler *r, const piece *run, ptrdiff_t at);
