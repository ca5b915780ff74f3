/* A scan's operands and own arguments, and the shape and the types that follow from them. */
#pragma once

#include "python/call.h"

/* The axis counted from 0, or FLATTENED. */
int read_scan_axis(const scan_op *op, PyObject *axis, int rank);

/* As far as it takes to know whether the call goes through NumPy. */
bool read_operands(scan_call *c);

/* The rest, for a call that does, and for one that does not. */
bool check_foreign_type(const scan_call *c);
bool read_inputs(scan_call *c, bool checks_settings);
