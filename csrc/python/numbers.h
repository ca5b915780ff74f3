/* The numbers that enter an accumulator unrounded: `initial`, and an operation's settings. */
#pragma once

#include "python/arrays.h"

/* `value`, whose array is `given`, in a native type. An integer `target` must hold it exactly. */
PyArrayObject *read_numbers(holder *held, PyObject *value, PyArrayObject *given, format target,
                            const char *argument);

typedef const char *inspection(const void *context, word *const values[], ptrdiff_t count);

/* Shows arrays to `inspect` together, piece by piece, as words of their formats. Leaves its first
 * finding, or NULL. */
bool inspect_words(PyArrayObject *arrays[], int count, format wide, inspection *inspect,
                   const void *context, const char **finding);

/* Whether it is None, or not equal to itself. It may leave an exception either way. */
bool is_missing_object(PyObject *value);

/* That, for each of an array's objects. */
PyArrayObject *find_missing_objects(holder *held, PyObject *objects);
