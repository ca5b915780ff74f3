/* The times of a window or of weights, and the duration that goes with them. */
#pragma once

#include "python/call.h"

/* The package has made the times 8 bytes each, and the duration a positive number of their unit.
 * A state knows the duration of its earlier chunks, so beside one the times alone will do. */
bool read_times(scan_call *c);

/* Raises for a job that has met FAULT_DISORDER. The error's attribute `row` is the row that it
 * names, so that the package can add what only it knows. */
bool refuse_disorder(scan_call *c);
