/* The list of operations, as Python meets it. */
#pragma once

#include "python/binding.h"
#include "scan/operation.h"

/* Makes the table from the names of scans and reductions to their records. */
bool index_operations(void);
const scan_op *find_operation(PyObject *name);

/* Gives the module RECORDS. */
bool add_records(PyObject *module);
