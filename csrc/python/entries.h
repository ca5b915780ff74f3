/* Reductions and arithmetic. Each reads and checks its arguments, runs, and gives a result that
 * `held` keeps. Its operands must have kernels. The floating-point state must be the default, or
 * NumPy's casts could flush subnormals. */
#pragma once

#include "python/options.h"

PyObject *call_reduction(holder *held, const registered_op *op, const array_arguments *a,
                         PyObject *dtype, PyObject *keepdims);

/* `index` is that which find_binary gives for a name. */
PyObject *call_binary(holder *held, int index, const array_arguments *a, PyObject *dtype);
int find_binary(PyObject *name);

/* The same for the package's adapters. _core.pyi describes them. */
extern PyMethodDef reduction_methods[], binary_methods[];
