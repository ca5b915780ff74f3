/* The class Kernel: a kernel that the package can keep and pass on. _core.pyi describes it. */
#pragma once

#include "python/options.h"

bool add_kernel_class(PyObject *module);

/* As Kernel(operation, **options). It keeps the dict, whose values it makes plain. */
PyObject *new_kernel(PyObject *operation, const registered_op *op, PyObject *options);
