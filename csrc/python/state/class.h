/* The class State. _core.pyi describes it. */
#pragma once

#include "python/binding.h"

bool add_state_class(PyObject *module);
