/* Numbers the keys of a list or an array: as words if they are real numbers or times, and else as
 * Python's dict would. */
#pragma once

#include "python/binding.h"

PyObject *py_factorize(PyObject *module, PyObject *keys);
