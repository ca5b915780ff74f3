/* The common call, without the package's general path, which costs more than a small scan.
 *
 * Whatever is not plainly valid goes to that path, so nothing is diagnosed here. */
#include "python/binding.h"

#include "python/scan.h"

/* The arguments of `scan_plain`, which are the fields of the package's Scan. */
enum {
    FUNCTION,
    X,
    GATE,
    AXIS,
    DTYPE,
    OUT,
    EXCLUSIVE,
    REVERSE,
    INCLUDE_INITIAL,
    INITIAL,
    RESET,
    OFFSETS,
    NAN_POLICY,
    ARGUMENTS
};

static PyObject *plain_calls, *nan_policies, *general_scan;

PyObject *py_route_scans(PyObject *Py_UNUSED(module), PyObject *args) {
    if (!PyArg_ParseTuple(args, "O!O!O", &PyDict_Type, &plain_calls, &PyDict_Type, &nan_policies,
                          &general_scan))
        return NULL;
    Py_INCREF(plain_calls), Py_INCREF(nan_policies), Py_INCREF(general_scan);
    Py_RETURN_NONE;
}

/* The axis, or -1. */
static int plain_axis(PyObject *axis, PyArrayObject *x) {
    int rank = PyArray_NDIM(x), overflow;
    if (!PyLong_CheckExact(axis))
        return -1;
    long index = PyLong_AsLongAndOverflow(axis, &overflow);
    return overflow || index < -rank || index >= rank ? -1 : index < 0 ? index + rank : index;
}

static PyObject *scan_array(PyObject *const *args, PyArrayObject *x, int axis) {
    /* Each lookup gives NULL for a key that is missing or cannot be hashed. */
    PyObject *calls = PyDict_GetItem(plain_calls, args[FUNCTION]);
    PyObject *call = calls ? PyDict_GetItem(calls, (PyObject *)PyArray_DESCR(x)) : NULL;
    PyObject *nan = PyDict_GetItem(nan_policies, args[NAN_POLICY]);
    if (!call || !nan || axis < 0)
        return NULL;
    PyObject *kind = PyTuple_GetItem(call, 0), *element = PyTuple_GetItem(call, 1),
             *result = PyTuple_GetItem(call, 2);
    PyObject *out = args[OUT];
    if (out != Py_None &&
        !(is_plain_out(out, result, PyArray_NDIM(x), PyArray_DIMS(x)) && is_apart_or_same(out, x)))
        return NULL;
    out = out == Py_None ? new_like(x, PyArray_NDIM(x), PyArray_DIMS(x), result) : Py_NewRef(out);

    scan_job job;
    uint64_t along = UINT64_C(1) << axis;
    if (out && begin_scan(&job, along, kind, element, out) &&
        attach(&job.set, along, SLOT_OUT, out, Py_None) &&
        attach(&job.set, along, SLOT_X, (PyObject *)x, element)) {
        job.exclusive = args[EXCLUSIVE] == Py_True;
        job.reverse = args[REVERSE] == Py_True;
        job.nan = PyLong_AsLong(nan);
        job.out_is_new = args[OUT] == Py_None;
        if (perform_scan(&job))
            return out;
    }
    Py_XDECREF(out);
    return NULL;
}

/* Gives NULL, with no exception, for a call that is not plain. */
static PyObject *try_plain(PyObject *const *args) {
    if (!PyArray_CheckExact(args[X]) || args[DTYPE] != Py_None || args[INITIAL] != Py_None ||
        args[RESET] != Py_None || args[OFFSETS] != Py_None || args[INCLUDE_INITIAL] != Py_False ||
        !PyBool_Check(args[EXCLUSIVE]) || !PyBool_Check(args[REVERSE]))
        return NULL;
    PyArrayObject *x = (PyArrayObject *)args[X];
    if (args[AXIS] != Py_None || PyArray_NDIM(x) == 1)
        return scan_array(args, x, args[AXIS] == Py_None ? 0 : plain_axis(args[AXIS], x));
    if (!PyArray_IS_C_CONTIGUOUS(x) && is_sizeable(PyArray_SIZE(x)))
        return NULL;
    PyObject *flat = PyArray_Ravel(x, NPY_CORDER);
    PyObject *result = flat ? scan_array(args, (PyArrayObject *)flat, 0) : NULL;
    Py_XDECREF(flat);
    return result;
}

PyObject *py_scan_plain(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (count != ARGUMENTS || !general_scan) {
        refuse("the wrong arguments");
        return NULL;
    }
    PyObject *result = try_plain(args);
    if (result || PyErr_Occurred())
        return result;
    PyObject *all = PyTuple_New(count);
    for (Py_ssize_t i = 0; all && i < count; i++)
        PyTuple_SetItem(all, i, Py_NewRef(args[i]));
    result = all ? PyObject_CallObject(general_scan, all) : NULL;
    Py_XDECREF(all);
    return result;
}
