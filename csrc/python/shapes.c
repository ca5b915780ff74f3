#include "python/shapes.h"

#include "python/faults.h"

void copy_shape(shape *to, PyArrayObject *array) {
    to->rank = PyArray_NDIM(array);
    for (int d = 0; d < to->rank; d++)
        to->sizes[d] = PyArray_DIM(array, d);
}

PyObject *shape_tuple(holder *held, const shape *s) {
    return hold(held, PyArray_IntTupleFromIntp(s->rank, s->sizes));
}

PyObject *tuple_of_sizes(holder *held, PyArrayObject *array) {
    return hold(held, PyArray_IntTupleFromIntp(PyArray_NDIM(array), PyArray_DIMS(array)));
}

bool broadcasts_to(int rank, const npy_intp *sizes, const shape *target) {
    int skipped = target->rank - rank;
    for (int d = 0; skipped >= 0 && d < rank; d++)
        if (sizes[d] != 1 && sizes[d] != target->sizes[skipped + d])
            return false;
    return skipped >= 0;
}

bool broadcast_with(shape *s, PyArrayObject *array) {
    int rank = larger(s->rank, PyArray_NDIM(array));
    for (int back = 1; back <= rank; back++) {
        npy_intp size = back <= s->rank ? s->sizes[s->rank - back] : 1;
        if (size == 1 && back <= PyArray_NDIM(array))
            size = PyArray_DIM(array, PyArray_NDIM(array) - back);
        s->sizes[rank - back] = size;
    }
    s->rank = rank;
    return array_broadcasts_to(array, s);
}

void drop_axes(shape *to, const shape *from, axis_set axes) {
    to->rank = 0;
    for (int d = 0; d < from->rank; d++)
        if (!(axes >> d & 1))
            to->sizes[to->rank++] = from->sizes[d];
}

PyObject *read_integer(holder *held, PyObject *value, const char *argument) {
    if (PyLong_CheckExact(value))
        return value;
    if (PyArray_IsScalar(value, Generic) || PyObject_HasAttrString(value, "shape")) {
        PyArrayObject *array = hold(held, PyArray_FROM_OF(value, NPY_ARRAY_ENSUREARRAY));
        if (!array)
            return NULL;
        if (PyArray_SIZE(array) == 1 && PyArray_ISINTEGER(array))
            return hold(held, PyArray_GETITEM(array, PyArray_DATA(array)));
    } else if (PyIndex_Check(value) && !PyBool_Check(value)) {
        return hold(held, PyNumber_Index(value));
    }
    return PyErr_Format(PyExc_TypeError, "%s must be an integer, not %R", argument, value);
}

int read_axis(PyObject *axis, int rank) {
    holder held;
    held.count = 0;
    PyObject *integer = read_integer(&held, axis, "axis");
    int overflow = 0;
    long index = integer ? PyLong_AsLongAndOverflow(integer, &overflow) : 0;
    bool is_valid = integer && !overflow && -rank <= index && index < rank;
    if (integer && !is_valid) {
        PyObject *type = hold(&held, import_name("numpy.exceptions", "AxisError"));
        PyObject *error =
            type ? hold(&held, PyObject_CallFunction(type, "Oi", integer, rank)) : NULL;
        if (error)
            PyErr_SetObject(type, error);
    }
    release(&held, NULL);
    return !is_valid ? -1 : index < 0 ? index + rank : index;
}

bool read_axes(PyObject *axis, int rank, axis_set *axes) {
    *axes = axis == Py_None ? ALL_AXES : 0;
    if (axis == Py_None)
        return true;
    if (!PyTuple_Check(axis)) {
        /* NumPy lets a lone 0 or -1 stand for the axis that a 0-d array lacks. */
        int d = read_axis(axis, larger(rank, 1));
        *axes = d < 0 ? 0 : UINT64_C(1) << d;
        return d >= 0;
    }
    for (Py_ssize_t i = 0; i < PyTuple_Size(axis); i++) {
        int d = read_axis(PyTuple_GetItem(axis, i), rank);
        if (d < 0)
            return false;
        if (*axes >> d & 1)
            return FAIL(PyExc_ValueError, "axis names an axis twice: %R", axis);
        *axes |= UINT64_C(1) << d;
    }
    return true;
}
