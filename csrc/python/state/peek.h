/* The running values of a State, which must have been entered. */
#pragma once

#include "python/state/state.h"

/* _core.pyi describes these. */
PyObject *peek(holder *held, state_object *s, PyObject *by, PyObject *times);
PyObject *running_values(holder *held, state_object *s);
