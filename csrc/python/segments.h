/* The two ways to give segments. */
#pragma once

#include "python/arrays.h"

/* Flags that are 1-D along a line of this length, or that broadcast to the shape. */
PyArrayObject *read_reset(holder *held, PyObject *reset, const shape *s, npy_intp length);

/* The bounds as contiguous intp. */
PyArrayObject *read_offsets(holder *held, PyObject *offsets, npy_intp length);

/* The same, but with every empty segment, for which a total has an entry. */
PyArrayObject *read_all_offsets(holder *held, PyObject *offsets, npy_intp length);
