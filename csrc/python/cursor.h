/* What a stream remembers from one push to the next. The package's Cursor has the same fields. */
#pragma once

#include "python/call.h"

/* Checks a chunk against a cursor, which is empty at a stream's start, and gives the job its
 * states. Returns the cursor that holds once the job has run. */
PyObject *advance_cursor(scan_call *c, PyObject *cursor);

/* A window keeps elements and no state. This gives the job an array in which to mark them. */
PyObject *attach_marks(scan_call *c);
