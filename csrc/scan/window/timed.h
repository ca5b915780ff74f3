/* Windows of a duration. Blocks are cut at multiples of it, so no cut depends on other times. */
#pragma once

#include "scan/window/pieces.h"

/* It grows with the fullest window. It starts as zeros, and its memory is to be freed. */
typedef struct {
    word *memory;
    ptrdiff_t room; /* in positions */
    planes inputs, outputs;
    word *suffixes;
    int64_t *keys, *starts, *ends;
} timed_buffers;

/* Takes the blocks of a run that begin in [first, end). Returns whether there was memory. */
bool slide_timed(timed_buffers *t, piece_buffers *o, piece *run, ptrdiff_t first, ptrdiff_t end);

/* The first position of a run that the windows of later elements may need. */
ptrdiff_t timed_tail(const window_plan *plan, const piece *run);
