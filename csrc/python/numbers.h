/* The numbers that enter an accumulator unrounded: `initial`, and an operation's settings. */
#pragma once

#include "python/arrays.h"

/* `value`, whose array is `given`, in a native type. An integer `target` must hold it exactly. */
PyArrayObject *read_numbers(holder *held, PyObject *value, PyArrayObject *given, format target,
                            const char *argument);

/* Raises an operation's objection to the values of its settings, if it has one. */
bool check_settings(const scan_op *op, PyArrayObject *settings[], int count, format accumulator);

/* Whether it is None, or not equal to itself. It may leave an exception either way. */
bool is_missing_object(PyObject *value);

/* That, for each of an array's objects. */
PyArrayObject *find_missing_objects(holder *held, PyObject *objects);
