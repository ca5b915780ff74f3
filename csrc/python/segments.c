#include "python/segments.h"

static bool check_reset(holder *held, PyArrayObject *flags, const shape *s, npy_intp length) {
    PyArray_Descr *type = PyArray_DESCR(flags);
    if (format_of(type) == NO_FORMAT)
        return check_numeric(type, "reset") &&
               FAIL(PyExc_TypeError, "reset must hold bools or numbers of a native type, not %S",
                    type);
    if (PyArray_NDIM(flags) == 1)
        return PyArray_DIM(flags, 0) == length || PyArray_DIM(flags, 0) == 1 ||
               FAIL(PyExc_ValueError, "reset has length %zd, but the axis has length %zd",
                    PyArray_DIM(flags, 0), length);
    return (PyArray_NDIM(flags) == s->rank && array_broadcasts_to(flags, s)) ||
           FAIL(PyExc_ValueError,
                "reset must be 1-D, or have the input's rank and broadcast to its shape %S; "
                "it has shape %S",
                shape_tuple(held, s), tuple_of_sizes(held, flags));
}

PyArrayObject *read_reset(holder *held, PyObject *reset, const shape *s, npy_intp length) {
    PyArrayObject *flags = read_array(held, reset, "reset");
    return flags && check_reset(held, flags, s, length) ? flags : NULL;
}

/* An unsigned bound too large for intp has wrapped, and is shown as it was given. */
static bool check_bounds(holder *held, PyArrayObject *given, const npy_intp *bounds,
                         npy_intp length) {
    npy_intp count = PyArray_SIZE(given), at = 0;
    for (npy_intp least = 0; at < count && least <= bounds[at] && bounds[at] <= length; at++)
        least = bounds[at];
    if (at == count && !bounds[0] && bounds[count - 1] == length)
        return true;
    npy_intp wrong = bounds[0] ? 0 : smaller(at, count - 1);
    PyObject *value = hold(held, PyArray_GETITEM(given, PyArray_GETPTR1(given, wrong)));
    if (!value)
        return false;
    if (bounds[0])
        return FAIL(PyExc_ValueError, "offsets[0] must be 0, not %S", value);
    if (at == count)
        return FAIL(PyExc_ValueError,
                    "offsets[%zd] is %S, but the last must be the axis length, %zd", wrong, value,
                    length);
    if (bounds[at] > length || (bounds[at] < 0 && PyArray_ISUNSIGNED(given)))
        return FAIL(PyExc_ValueError, "offsets[%zd] is %S, but the axis length is %zd", at, value,
                    length);
    return FAIL(PyExc_ValueError, "offsets[%zd] is %S, but offsets never decrease", at, value);
}

/* Every line walks the bounds, so a crowd of empty segments must not cost more than the line. */
static PyArrayObject *without_repeats(holder *held, PyArrayObject *offsets, npy_intp length) {
    PyArrayObject *room = new_line(held, length + 1, FORMAT_I64);
    if (!room)
        return NULL;
    const npy_intp *bounds = PyArray_DATA(offsets);
    npy_intp *distinct = PyArray_DATA(room), count = 0;
    for (npy_intp k = 0; k < PyArray_SIZE(offsets) && count <= length; k++)
        if (!k || bounds[k] != bounds[k - 1])
            distinct[count++] = bounds[k];
    return hold(held, PySequence_GetSlice((PyObject *)room, 0, count));
}

PyArrayObject *read_all_offsets(holder *held, PyObject *offsets, npy_intp length) {
    PyArrayObject *given = read_array(held, offsets, "offsets");
    if (!given)
        return NULL;
    if (PyArray_NDIM(given) != 1 || !PyArray_SIZE(given) || !PyArray_ISINTEGER(given)) {
        PyErr_Format(PyExc_ValueError,
                     "offsets must be a 1-D array of integers that begins with 0; "
                     "got shape %S and type %S",
                     tuple_of_sizes(held, given), PyArray_DESCR(given));
        return NULL;
    }
    PyArrayObject *bounds = hold(held, PyArray_FromArray(given, PyArray_DescrFromType(NPY_INTP),
                                                         NPY_ARRAY_IN_ARRAY | NPY_ARRAY_FORCECAST));
    return bounds && check_bounds(held, given, PyArray_DATA(bounds), length) ? bounds : NULL;
}

PyArrayObject *read_offsets(holder *held, PyObject *offsets, npy_intp length) {
    PyArrayObject *bounds = read_all_offsets(held, offsets, length);
    return bounds && PyArray_SIZE(bounds) - 1 > length ? without_repeats(held, bounds, length)
                                                       : bounds;
}
