/* The module's functions that take a request. Each gives NotImplemented where a type has no
 * kernels, having checked all else that it can. _core.pyi describes them. */
#pragma once

#include "python/binding.h"

PyObject *py_scan(PyObject *module, PyObject *request);
PyObject *py_explain(PyObject *module, PyObject *request);
PyObject *py_check_scan(PyObject *module, PyObject *args);
PyObject *py_reduce(PyObject *module, PyObject *request);
PyObject *py_binary(PyObject *module, PyObject *request);
