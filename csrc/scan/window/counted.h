/* Windows by count. Panes are as long as a window, and are counted from the start of the run. */
#pragma once

#include "scan/window/counted_buffers.h"

/* Takes the strips of a run that begin in [first, end). They wait until they fill the lanes, so
 * call finish_counted at the end. */
void add_counted(counted_buffers *c, piece *run, ptrdiff_t first, ptrdiff_t end);
void finish_counted(counted_buffers *c);
