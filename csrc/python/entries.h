/* The module's functions that take a request's fields. Each gives NotImplemented where a type has
 * no kernels, having checked all else that it can. _core.pyi describes them. */
#pragma once

#include "python/binding.h"

typedef PyObject *entry(PyObject *module, PyObject *const *args, Py_ssize_t count);

entry py_scan, py_explain, py_check_scan, py_reduce, py_binary;
