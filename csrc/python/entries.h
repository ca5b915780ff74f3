/* The module's functions that take a request's fields. Each gives NotImplemented for an argument
 * that is not plain; and for a type without kernels, having checked all else that it can. _core.pyi
 * describes them.
 *
 * They run with the default floating-point state, or NumPy's casts could flush subnormals. */
#pragma once

#include "python/binding.h"

#include "base/control.h"

typedef PyObject *entry(PyObject *module, PyObject *const *args, Py_ssize_t count);

entry py_scan, py_explain, py_check_scan, py_reduce, py_binary;
