/* A State as plain values, and the making of one from those or from other states. _core.pyi
 * describes these. */
#pragma once

#include "python/state/state.h"

PyObject *cursor_fields(holder *held, const cursor *c);
PyObject *export_contents(holder *held, state_object *s);
bool restore_contents(holder *held, state_object *s, PyObject *fields, PyObject *keys,
                      PyObject *payloads);

/* Copies those of the keys that no earlier call has. Without `keys`, all of the other's. */
bool take_from(holder *held, state_object *s, state_object *other, const key_list *keys);
