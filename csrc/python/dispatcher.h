/* The way into the core for every public function.
 *
 * A dispatcher sorts a call's arguments by their roles. If the core takes them as they are, it runs
 * the call. If not, the call is the adapters', and the core does nothing with it. */
#pragma once

#include "python/binding.h"

PyObject *py_dispatcher(PyObject *module, PyObject *args);
