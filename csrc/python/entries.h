/* The three kinds of call. Each reads and checks its arguments, runs, and gives a borrowed result.
 * Its operands must have kernels. The floating-point state must be the default, or NumPy's casts
 * could flush subnormals. */
#pragma once

#include "python/kernel.h"

/* The values: an array, or a tuple of them if the operation has several outputs. */
PyObject *call_scan(holder *held, const kernel *k, const array_arguments *a);

PyObject *call_reduction(holder *held, const registered_op *op, const array_arguments *a,
                         PyObject *dtype, PyObject *keepdims);

/* `index` is that which find_binary gives for a name. */
PyObject *call_binary(holder *held, int index, const array_arguments *a, PyObject *dtype);
int find_binary(PyObject *name);

/* The same for the package's adapters. _core.pyi describes them. */
extern PyMethodDef scan_methods[], reduction_methods[], binary_methods[];
