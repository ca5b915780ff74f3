#include "python/checks.h"

#include "python/faults.h"
#include "python/inputs.h"
#include "python/numbers.h"
#include "python/operations.h"
#include "python/segments.h"

static PyObject *py_as_index(PyObject *Py_UNUSED(module), PyObject *args) {
    holder held = {0};
    PyObject *value;
    const char *argument;
    bool parsed = PyArg_ParseTuple(args, "Os", &value, &argument);
    return release(&held, parsed ? read_integer(&held, value, argument) : NULL);
}

static PyObject *py_as_dtype(PyObject *Py_UNUSED(module), PyObject *dtype) {
    holder held = {0};
    PyArray_Descr *type;
    return release(&held, !read_dtype(&held, dtype, &type) ? NULL
                          : type                           ? (PyObject *)type
                                                           : Py_None);
}

static PyObject *py_has_kernels(PyObject *Py_UNUSED(module), PyObject *args) {
    PyArray_Descr *type;
    const char *argument;
    if (!PyArg_ParseTuple(args, "O!s", &PyArrayDescr_Type, &type, &argument) ||
        !check_numeric(type, argument))
        return NULL;
    return PyBool_FromLong(format_of(type) != NO_FORMAT);
}

static PyObject *py_check_axis(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *axis;
    int rank;
    int d = PyArg_ParseTuple(args, "Oi", &axis, &rank) ? read_axis(axis, rank) : -1;
    return d < 0 ? NULL : PyLong_FromLong(d);
}

static PyObject *py_check_axes(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *axis;
    int rank;
    axis_set axes;
    shape listed = {0};
    if (!PyArg_ParseTuple(args, "Oi", &axis, &rank) ||
        !read_axes(axis, smaller(rank, MAX_RANK), &axes))
        return NULL;
    for (int d = 0; d < smaller(rank, MAX_RANK); d++)
        if (axes >> d & 1)
            listed.sizes[listed.rank++] = d;
    return PyArray_IntTupleFromIntp(listed.rank, listed.sizes);
}

static PyObject *py_scan_axis(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *operation, *axis;
    int rank;
    const registered_op *op =
        PyArg_ParseTuple(args, "OOi", &operation, &axis, &rank) ? operation_of(operation) : NULL;
    int d = op ? read_scan_axis(op, axis, rank) : -1;
    return d < 0 ? NULL : d == FLATTENED ? Py_NewRef(Py_None) : PyLong_FromLong(d);
}

static PyObject *py_check_reset(PyObject *Py_UNUSED(module), PyObject *args) {
    holder held = {0};
    PyObject *reset, *sizes;
    int axis;
    shape s;
    if (!PyArg_ParseTuple(args, "OOi", &reset, &sizes, &axis) ||
        (s.rank = PyArray_IntpFromSequence(sizes, s.sizes, MAX_RANK)) < 0)
        return NULL;
    if (axis < 0 || axis >= s.rank || s.rank > MAX_RANK)
        return PyErr_Format(PyExc_ValueError, "the axis does not fit the shape");
    return release(&held, read_reset(&held, reset, &s, s.sizes[axis]));
}

static PyObject *py_check_offsets(PyObject *Py_UNUSED(module), PyObject *args) {
    holder held = {0};
    PyObject *offsets;
    Py_ssize_t length;
    bool parsed = PyArg_ParseTuple(args, "On", &offsets, &length);
    return release(&held, parsed ? read_offsets(&held, offsets, length) : NULL);
}

static PyObject *py_widen_initial(PyObject *Py_UNUSED(module), PyObject *args) {
    holder held = {0};
    PyObject *initial;
    PyArray_Descr *type;
    if (!PyArg_ParseTuple(args, "OO!", &initial, &PyArrayDescr_Type, &type))
        return NULL;
    format f = format_of(type);
    if (f == NO_FORMAT)
        return PyErr_Format(PyExc_TypeError, "the type %S cannot take initial", type);
    PyArrayObject *array = read_array(&held, initial, "initial");
    array = array ? read_numbers(&held, initial, array, f, "initial") : NULL;
    return release(&held, array ? cast_array(&held, array, widest_of(f)) : NULL);
}

static PyObject *py_check_out(PyObject *Py_UNUSED(module), PyObject *args) {
    holder held = {0};
    PyObject *out;
    PyArrayObject *result;
    shape s;
    if (!PyArg_ParseTuple(args, "OO!", &out, &PyArray_Type, &result))
        return NULL;
    copy_shape(&s, result);
    return release(&held, check_out(&held, out, &s, PyArray_DESCR(result)) ? Py_None : NULL);
}

static PyObject *py_common_type(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *function;
    PyObject *a, *b, *dtype;
    if (!PyArg_ParseTuple(args, "sOOO", &function, &a, &b, &dtype))
        return NULL;
    return (PyObject *)ufunc_type(function, a, b,
                                  PyArray_DescrCheck(dtype) ? (PyArray_Descr *)dtype : NULL);
}

static PyObject *py_report_faults(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *function;
    int faults;
    bool goes_on =
        PyArg_ParseTuple(args, "si", &function, &faults) && report_faults(function, faults);
    return goes_on ? Py_NewRef(Py_None) : NULL;
}

static PyObject *py_warn(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *message;
    return PyArg_ParseTuple(args, "s", &message) && warn(PyExc_UserWarning, message)
               ? Py_NewRef(Py_None)
               : NULL;
}

static PyObject *py_missing_objects(PyObject *Py_UNUSED(module), PyObject *objects) {
    holder held = {0};
    return release(&held, find_missing_objects(&held, objects));
}

PyMethodDef check_methods[] = {
    {"as_index", py_as_index, METH_VARARGS, NULL},
    {"as_dtype", py_as_dtype, METH_O, NULL},
    {"has_kernels", py_has_kernels, METH_VARARGS, NULL},
    {"check_axis", py_check_axis, METH_VARARGS, NULL},
    {"check_axes", py_check_axes, METH_VARARGS, NULL},
    {"scan_axis", py_scan_axis, METH_VARARGS, NULL},
    {"check_reset", py_check_reset, METH_VARARGS, NULL},
    {"check_offsets", py_check_offsets, METH_VARARGS, NULL},
    {"widen_initial", py_widen_initial, METH_VARARGS, NULL},
    {"check_out", py_check_out, METH_VARARGS, NULL},
    {"common_type", py_common_type, METH_VARARGS, NULL},
    {"report_faults", py_report_faults, METH_VARARGS, NULL},
    {"warn", py_warn, METH_VARARGS, NULL},
    {"missing_objects", py_missing_objects, METH_O, NULL},
    {0},
};
