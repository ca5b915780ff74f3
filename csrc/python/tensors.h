/* Tensors: arrays that view their memory, and results that are made in it. */
#pragma once

#include "python/arguments.h"
#include "python/arrays.h"

extern PyMethodDef tensor_methods[];

/* Where the adapter for tensors allows it, makes `views` the arguments with an array for each
 * tensor, and gives a list of the tensors. Gives None where it does not, and NULL on an error. */
PyObject *view_arguments(holder *held, const array_arguments *given, array_arguments *views);

/* The next result of this thread is to be a view of a new tensor, which is then its base. That is
 * laid out as the first of `tensors`; NULL asks for an ordinary array. Returns the earlier choice,
 * which the caller must restore. */
PyObject *allocate_like(PyObject *tensors);

/* As new_array, but for `allocate_like`. */
PyArrayObject *new_result(holder *held, PyArrayObject *model, const shape *s, PyArray_Descr *type);
