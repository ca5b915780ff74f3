/* Reads and checks a scan's request. Nothing here allocates a result or writes to one. */
#pragma once

#include "python/call.h"

/* The holder is to be released whatever the outcome. */
bool read_call(scan_call *c, PyObject *const *args, Py_ssize_t count, bool checks_settings);
