/* Windows of so many elements. Blocks have that size, and count from the start of the run. */
#pragma once

#include "scan/window/counted_buffers.h"

/* Takes the strips of a run that begin in [first, end). Their results may wait. */
void add_counted(counted_buffers *c, piece *run, ptrdiff_t first, ptrdiff_t end);
void finish_counted(counted_buffers *c);

/* The first position of a run that the windows of later elements need. */
ptrdiff_t counted_tail(const window_plan *plan, const piece *run);
