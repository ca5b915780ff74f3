/* Axes and shapes. */
#pragma once

#include "python/binding.h"

/* Bit d stands for axis d. */
typedef uint64_t axis_set;
#define ALL_AXES UINT64_MAX

typedef struct {
    int rank;
    npy_intp sizes[MAX_RANK];
} shape;

void copy_shape(shape *to, PyArrayObject *array);
PyObject *shape_tuple(holder *held, const shape *s);
PyObject *tuple_of_sizes(holder *held, PyArrayObject *array);

/* These two set no exception. */
bool broadcasts_to(int rank, const npy_intp *sizes, const shape *target);
bool broadcast_with(shape *s, PyArrayObject *array);

INLINE bool array_broadcasts_to(PyArrayObject *array, const shape *target) {
    return broadcasts_to(PyArray_NDIM(array), PyArray_DIMS(array), target);
}

/* The shape without these axes. */
void drop_axes(shape *to, const shape *from, axis_set axes);

/* An integer, or an integer array of one element, as a Python int. */
PyObject *read_integer(holder *held, PyObject *value, const char *argument);

/* The axis counted from 0. */
int read_axis(PyObject *axis, int rank);

/* A reduction's axes: one, a tuple or None. */
bool read_axes(PyObject *axis, int rank, axis_set *axes);
