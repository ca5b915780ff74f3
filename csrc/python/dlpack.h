/* Looks at another library's tensor through DLPack's exchange API, which takes no Python call. */
#pragma once

#include "python/binding.h"

/* An array that shares the memory of a tensor on the CPU, and has the tensor as its base. A value
 * whose class does not offer that API is given back as it is. */
PyObject *view_tensor(PyObject *value);
