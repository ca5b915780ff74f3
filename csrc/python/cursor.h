/* What a stream remembers from one push to the next. _stream.py reads the same fields. */
#pragma once

#include "python/call.h"

/* Checks a chunk against the cursor in the request's `push`, which may be None, and gives the job
 * its states. Returns the cursor that holds once the job has run. */
PyObject *advance_cursor(scan_call *c);
