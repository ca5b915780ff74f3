/* Arguments as arrays, new results, and the way from an array to a set of lines. */
#pragma once

#include "python/shapes.h"
#include "python/types.h"

INLINE format array_format(PyArrayObject *array) { return format_of(PyArray_DESCR(array)); }

/* As it lies in memory, where a datetime is an int64. */
INLINE format stored_format(PyArrayObject *array) {
    return PyArray_ISDATETIME(array) ? FORMAT_I64 : array_format(array);
}

bool holds_only_numbers(PyObject *value, int depth);

/* Whether np.asarray drops nothing of a value: None, a number, an ndarray, or lists of the last
 * two. Any other is for the package to read. */
INLINE bool is_plain(PyObject *value) {
    return value == Py_None || PyArray_CheckExact(value) || holds_only_numbers(value, 0);
}

/* As np.asarray, but for None. */
PyArrayObject *read_array(holder *held, PyObject *value, const char *argument);

PyArrayObject *cast_array(holder *held, PyArrayObject *array, format f);

/* Refuses an `out` that cannot take a result of this shape and type. */
bool check_out(holder *held, PyObject *out, const shape *s, PyArray_Descr *result);

/* A new array in the memory order of `model`, which may be NULL. */
PyArrayObject *new_array(holder *held, PyArrayObject *model, const shape *s, PyArray_Descr *type);

INLINE PyArrayObject *new_like(holder *held, PyArrayObject *model, const shape *s, format f) {
    return new_array(held, model, s, type_of(f));
}

INLINE PyArrayObject *new_line(holder *held, npy_intp length, format f) {
    shape s;
    s.rank = 1, s.sizes[0] = length;
    return new_like(held, NULL, &s, f);
}

/* Another look at an array's memory, for use while the array lives. */
PyArrayObject *view_of(holder *held, PyArrayObject *array, int rank, const npy_intp *sizes,
                       const npy_intp *strides, char *data);

/* Starts a set of the given shape, with no arrays. Those that it will have lie below `slots`. */
void shape_lines(line_set *set, const shape *s, axis_set along, int slots);

/* These add an array, whose format must be native and whose shape must have been checked. It
 * broadcasts to the whole shape; or to the shape without the line; or is 1-D along the line. */
operand *attach(line_set *set, axis_set along, slot s, PyArrayObject *array);
operand *attach_across(line_set *set, slot s, PyArrayObject *array);
operand *attach_along(line_set *set, slot s, PyArrayObject *array);
