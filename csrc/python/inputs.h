/* A scan's inputs, and the shape and the types that follow from them. */
#pragma once

#include "python/call.h"

/* The axis counted from 0, or FLATTENED. */
int read_scan_axis(const registered_op *op, PyObject *axis, int rank);

bool read_inputs(scan_call *c);
