/* Windows by time. */
#pragma once

#include "scan/window/ruler.h"
#include "scan/window/stretch.h"

/* Takes the panes of a run that begin in [first, end). Returns whether there was memory. */
bool slide_timed(stretch_buffers *t, piece_buffers *io, piece *run, ptrdiff_t first, ptrdiff_t end);

/* The position in a run at which the window of another begins. */
ptrdiff_t start_of_window(const ruler *r, const piece *run, ptrdiff_t at);
