/* A stretch is some windows of a run, with all the elements that they need. Windows by time and
 * holistic ones go a stretch at a time, through buffers that grow with the fullest window. */
#pragma once

#include "scan/window/pieces.h"

/* They start as zeros, and the caller frees `memory`. */
typedef struct {
    word *memory;
    ptrdiff_t room; /* in positions */
    planes inputs, outputs;
    word *scratch;                             /* for a kernel */
    planes rows;                               /* for holistic kernels: a bundle line by line */
    int64_t *ordinals, *starts, *stops, *ends; /* for windows by time */
} stretch_buffers;

/* Returns whether there was memory. The buffers may lose what they hold. */
bool make_stretch_room(stretch_buffers *s, const window_plan *plan, ptrdiff_t positions);
