/* A push: a run of a kernel that moves a State on, or else leaves it as it was. */
#pragma once

#include "python/call.h"
#include "python/state/state.h"

/* Runs a call that has a state. Within `push_chunk` it leaves the commit to that. */
PyObject *run_with_state(scan_call *c, PyObject *(*run)(scan_call *));

/* A stream's whole push, from a tuple of the arguments that _core.pyi names. */
PyObject *push_chunk(state_object *s, PyObject *arguments);
