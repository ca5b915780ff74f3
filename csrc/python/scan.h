/* What the scans' two entry points share. */
#pragma once

#include "python/binding.h"
#include "scan/scan.h"

/* The package reads these names from the module, so a scan's number is its place here. */
extern const char *const scan_names[SCANS];

/* Starts a job with no options and no arrays, in the shape of `out`. */
bool begin_scan(scan_job *job, uint64_t along, PyObject *kind, PyObject *dtype, PyObject *out);

bool perform_scan(scan_job *job);
