/* Numbers the keys of a list or an array: as words if they are real numbers or times, and else by
 * the values that the package gives them. */
#pragma once

#include "keys/order.h"
#include "python/binding.h"

PyObject *py_factorize(PyObject *module, PyObject *keys);
PyObject *py_use_value_of(PyObject *module, PyObject *function);

/* Whether Python's `==` already compares a key by value with all that `value_of` gives. */
bool is_own_value(PyObject *key);
PyObject *call_value_of(PyObject *key);

/* A capsule in which a Groups keeps its orders, and what is in one. Anything else gives NULL. */
PyObject *py_new_orders(PyObject *module, PyObject *nothing);
kept_orders *orders_in(PyObject *capsule);
