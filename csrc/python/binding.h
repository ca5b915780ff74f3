/* What the files of the extension module share.
 *
 * The Python package checks users' arguments and words the errors. The checks here only keep a
 * wrong internal call from reaching memory. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL ascan_array_api
#define PY_UFUNC_UNIQUE_SYMBOL ascan_ufunc_api
#ifndef IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#define NO_IMPORT_UFUNC
#endif
#include <numpy/arrayobject.h>
#include <numpy/ufuncobject.h>

#include "array/lines.h"

/* Functions that return bool have set an exception when they return false. */

extern PyTypeObject *bfloat16_type;

bool refuse(const char *reason);
PyObject *too_large(void);
bool parse_format(PyObject *dtype, format *f);

/* A new array in the memory order of `model`. */
PyObject *new_like(PyArrayObject *model, int rank, const npy_intp *shape, PyObject *dtype);

#define ALL_AXES UINT64_MAX

/* Starts a set of the given shape, with no arrays. Bit d of `along` puts axis d in the line. */
void shape_lines(line_set *set, int rank, const npy_intp *shape, uint64_t along);

/* Adds an array that broadcasts to the set. None adds nothing. A `cast` of None
 * is the array's own type. */
bool attach(line_set *set, uint64_t along, slot s, PyObject *array, PyObject *cast);

/* Releases the GIL if the job is sizeable. */
PyThreadState *release_gil_for(ptrdiff_t elements);

/* Takes the GIL back, and reports a job's outcome as np.errstate asks. */
bool conclude(PyThreadState *released, const char *name, int outcome);

PyObject *py_scan(PyObject *module, PyObject *args);
PyObject *py_set_routes(PyObject *module, PyObject *args);
PyObject *py_scan_plain(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *py_plan_scan(PyObject *module, PyObject *args);
PyObject *py_cursor_planes(PyObject *module, PyObject *args);
PyObject *py_reduce(PyObject *module, PyObject *args);
PyObject *py_binary_plain(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *py_binary(PyObject *module, PyObject *const *args, Py_ssize_t count);
