/* Operations, as the package meets them. */
#pragma once

#include "python/binding.h"

#include "ops/registry.h"

/* From the package's Operation, which holds the `handle` that `register` has given. */
const registered_op *operation_of(PyObject *operation);

/* Gives the module `register`, and BUILTIN_RECORDS for it. */
bool add_operations(PyObject *module);
