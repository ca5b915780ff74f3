/* The numbers that enter an accumulator unrounded: `initial`, and an operation's settings. */
#pragma once

#include "python/arrays.h"

/* `value`, whose array is `given`, in a native type. An integer `target` must hold it exactly. */
PyArrayObject *read_numbers(holder *held, PyObject *value, PyArrayObject *given, format target,
                            const char *argument);

/* Raises an operation's objection to the values of its settings, if it has one. */
bool check_settings(const scan_op *op, PyArrayObject *settings[], int count, format accumulator);

/* A flag for each of an array's objects: whether it is None, or not equal to itself. */
PyArrayObject *find_missing_objects(holder *held, PyObject *objects);
