/* The times of a window or of weights, and the duration that goes with them. */
#pragma once

#include "python/call.h"

/* The package has made them 8 bytes each, and the duration a positive number of their unit. */
bool read_duration(scan_call *c, word *duration);
bool read_times(scan_call *c);

void attach_times(scan_call *c);
