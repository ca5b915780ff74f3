/* What can be done with a call of a scan. Each gives a result that the call's holder keeps. */
#pragma once

#include "python/call.h"

/* For a public function. The values are an array, or a tuple if there are several outputs. */
PyObject *call_scan(holder *held, const kernel *k, const array_arguments *a);
PyObject *scan_values(scan_call *c);

/* For a Kernel's methods, which _core.pyi describes. */
PyObject *run_scan_call(scan_call *c);
PyObject *infer_scan_call(scan_call *c, bool checks_values);
PyObject *explain_scan_call(scan_call *c);

/* Sets all that a job takes from its kernel. It then has no segments, groups or state. */
void start_job(scan_job *job, const kernel *k);
