/* The common call, without the package's general path, which costs more than a small job.
 *
 * Whatever is not plainly valid goes to that path, so nothing is diagnosed here. */
#include "python/binary.h"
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
    SCAN_ARGUMENTS
};

/* Those of `binary_plain`, which are the fields of its Binary. */
enum { LEFT = 1, RIGHT, BINARY_OUT, BINARY_DTYPE, BINARY_ARGUMENTS };

/* Up to this many elements, flattening by a copy is quicker than the general path. */
enum { CHEAP_TO_FLATTEN = 4096 };

static PyObject *plain_calls, *nan_policies, *general_scan, *general_binary;

PyObject *py_set_routes(PyObject *Py_UNUSED(module), PyObject *args) {
    if (!PyArg_ParseTuple(args, "O!O!OO", &PyDict_Type, &plain_calls, &PyDict_Type, &nan_policies,
                          &general_scan, &general_binary))
        return NULL;
    Py_INCREF(args); /* which keeps all four */
    Py_RETURN_NONE;
}

/* The function's number and types for this input, or NULL. */
static PyObject *find_call(PyObject *function, PyArrayObject *input) {
    PyObject *calls = PyDict_GetItemWithError(plain_calls, function);
    return calls ? PyDict_GetItemWithError(calls, (PyObject *)PyArray_DESCR(input)) : NULL;
}

/* Whether `out` is a contiguous, writable ndarray of this very type and shape. */
static bool is_plain_out(PyObject *object, PyObject *dtype, int rank, const npy_intp *shape) {
    PyArrayObject *out = (PyArrayObject *)object;
    return PyArray_CheckExact(object) && (PyObject *)PyArray_DESCR(out) == dtype &&
           PyArray_ISWRITEABLE(out) && PyArray_ISONESEGMENT(out) && PyArray_NDIM(out) == rank &&
           PyArray_CompareLists(PyArray_DIMS(out), shape, rank);
}

/* Whether a plain `out` is `input` itself, or is plainly apart from it. */
static bool is_apart_or_same(PyObject *object, PyArrayObject *input) {
    PyArrayObject *out = (PyArrayObject *)object;
    const char *written = PyArray_BYTES(out), *read = PyArray_BYTES(input);
    return out == input ||
           (PyArray_ISONESEGMENT(input) &&
            (written + PyArray_NBYTES(out) <= read || read + PyArray_NBYTES(input) <= written));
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
    PyObject *call = find_call(args[FUNCTION], x);
    PyObject *nan = call && PyUnicode_CheckExact(args[NAN_POLICY])
                        ? PyDict_GetItemWithError(nan_policies, args[NAN_POLICY])
                        : NULL;
    if (!nan || axis < 0)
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

static PyObject *try_scan(PyObject *const *args) {
    if (!PyArray_CheckExact(args[X]) || args[DTYPE] != Py_None || args[INITIAL] != Py_None ||
        args[RESET] != Py_None || args[OFFSETS] != Py_None || args[INCLUDE_INITIAL] != Py_False ||
        !PyBool_Check(args[EXCLUSIVE]) || !PyBool_Check(args[REVERSE]))
        return NULL;
    PyArrayObject *x = (PyArrayObject *)args[X];
    if (args[AXIS] != Py_None || PyArray_NDIM(x) == 1)
        return scan_array(args, x, args[AXIS] == Py_None ? 0 : plain_axis(args[AXIS], x));
    if (!PyArray_IS_C_CONTIGUOUS(x) && PyArray_SIZE(x) > CHEAP_TO_FLATTEN)
        return NULL;
    PyObject *flat = PyArray_Ravel(x, NPY_CORDER);
    PyObject *result = flat ? scan_array(args, (PyArrayObject *)flat, 0) : NULL;
    Py_XDECREF(flat);
    return result;
}

static PyObject *try_binary(PyObject *const *args) {
    PyArrayObject *a = (PyArrayObject *)args[LEFT], *b = (PyArrayObject *)args[RIGHT];
    if (!PyArray_CheckExact(args[LEFT]) || !PyArray_CheckExact(args[RIGHT]) ||
        PyArray_DESCR(a) != PyArray_DESCR(b) || args[BINARY_DTYPE] != Py_None)
        return NULL;
    PyObject *call = find_call(args[FUNCTION], a), *out = args[BINARY_OUT];
    npy_intp shape[MAX_RANK];
    int rank = broadcast_shape(a, b, shape);
    if (!call || rank < 0)
        return NULL;
    PyObject *dtype = PyTuple_GetItem(call, 1);
    if (out != Py_None && !(is_plain_out(out, dtype, rank, shape) && is_apart_or_same(out, a) &&
                            is_apart_or_same(out, b)))
        return NULL;
    PyObject *arguments[] = {PyTuple_GetItem(call, 0), dtype, args[LEFT], args[RIGHT], out};
    return py_binary(NULL, arguments, sizeof arguments / sizeof *arguments);
}

/* `try_plain` gives NULL, with no exception, for a call that is not plain. */
static PyObject *route(PyObject *try_plain(PyObject *const *), PyObject *general,
                       Py_ssize_t expected, PyObject *const *args, Py_ssize_t count) {
    if (count != expected || !general) {
        refuse("the wrong arguments");
        return NULL;
    }
    PyObject *result = try_plain(args);
    if (result || PyErr_Occurred())
        return result;
    PyObject *all = PyTuple_New(count);
    for (Py_ssize_t i = 0; all && i < count; i++)
        PyTuple_SetItem(all, i, Py_NewRef(args[i]));
    result = all ? PyObject_CallObject(general, all) : NULL;
    Py_XDECREF(all);
    return result;
}

PyObject *py_scan_plain(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    return route(try_scan, general_scan, SCAN_ARGUMENTS, args, count);
}

PyObject *py_binary_plain(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    return route(try_binary, general_binary, BINARY_ARGUMENTS, args, count);
}
