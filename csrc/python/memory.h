/* Another library's memory: arrays that look at it, and results that are made in it. */
#pragma once

#include "python/arrays.h"

extern PyMethodDef memory_methods[];

/* As new_array, unless the call is made by `allocating`. */
PyArrayObject *new_result(holder *held, PyArrayObject *model, const shape *s, PyArray_Descr *type);
