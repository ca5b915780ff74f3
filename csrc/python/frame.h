/* A scan's frame: its groups, times, segments, start value and mask. */
#pragma once

#include "python/call.h"

/* Refuses those parts of a frame that cannot go together, or with the kernel's options. */
bool check_frame(const kernel *k, PyObject *const frame[]);

/* Once the inputs have been read. */
bool read_frame(scan_call *c);
