#include "python/overlap.h"

#include "python/faults.h"

/* Limits NumPy's search for an overlap to a share of the input's size, so a copy costs more. */
enum { ELEMENTS_PER_TRY = 64 };

typedef struct {
    uintptr_t start, end;
} extent;

static extent extent_of(PyArrayObject *array) {
    extent e = {(uintptr_t)PyArray_DATA(array), (uintptr_t)PyArray_DATA(array)};
    for (int d = 0; d < PyArray_NDIM(array); d++) {
        if (!PyArray_DIM(array, d))
            return (extent){0};
        npy_intp span = (PyArray_DIM(array, d) - 1) * PyArray_STRIDE(array, d);
        *(span < 0 ? &e.start : &e.end) += span;
    }
    e.end += PyArray_ITEMSIZE(array);
    return e;
}

/* Whether each item of `input` lies where the same of `out` does. */
static bool lies_alike(PyArrayObject *out, PyArrayObject *input) {
    if (PyArray_DATA(out) != PyArray_DATA(input) ||
        PyArray_ITEMSIZE(out) != PyArray_ITEMSIZE(input) ||
        PyArray_SIZE(out) != PyArray_SIZE(input))
        return false;
    if (PyArray_NDIM(out) != PyArray_NDIM(input))
        return PyArray_IS_C_CONTIGUOUS(out) && PyArray_IS_C_CONTIGUOUS(input);
    for (int d = 0; d < PyArray_NDIM(out); d++)
        if (PyArray_DIM(out, d) > 1 && PyArray_STRIDE(out, d) != PyArray_STRIDE(input, d))
            return false;
    return true;
}

/* A broadcast array stays small. */
static PyArrayObject *copy_distinct(holder *held, PyArrayObject *array) {
    npy_intp sizes[MAX_RANK];
    for (int d = 0; d < PyArray_NDIM(array); d++)
        sizes[d] = PyArray_STRIDE(array, d) ? PyArray_DIM(array, d) : 1;
    PyArrayObject *distinct = view_of(held, array, PyArray_NDIM(array), sizes,
                                      PyArray_STRIDES(array), PyArray_BYTES(array));
    return distinct ? hold(held, PyArray_NewCopy(distinct, NPY_KEEPORDER)) : NULL;
}

PyArrayObject *apart_from(holder *held, PyArrayObject *out, PyArrayObject *input,
                          bool is_elementwise) {
    if (!out)
        return input;
    extent written = extent_of(out), read = extent_of(input);
    if (written.end <= read.start || read.end <= written.start ||
        (is_elementwise && lies_alike(out, input)))
        return input;
    /* Two columns of one table interleave, and yet share nothing. */
    Py_ssize_t tries = PyArray_SIZE(input) / ELEMENTS_PER_TRY;
    PyObject *test = tries ? import_name("numpy", "may_share_memory") : NULL;
    PyObject *plain = test ? PyArray_View(out, NULL, &PyArray_Type) : NULL;
    PyObject *shares = plain ? PyObject_CallFunction(test, "OOn", plain, input, tries) : NULL;
    bool is_apart = shares == Py_False;
    Py_XDECREF(test);
    Py_XDECREF(plain);
    Py_XDECREF(shares);
    return is_apart ? input : PyErr_Occurred() ? NULL : copy_distinct(held, input);
}

/* False if each dimension steps over all that those with smaller strides span. */
static bool may_overlap_itself(PyArrayObject *array) {
    if (PyArray_ISONESEGMENT(array))
        return false;
    npy_stride_sort_item order[MAX_RANK];
    PyArray_CreateSortedStridePerm(PyArray_NDIM(array), PyArray_STRIDES(array), order);
    npy_intp span = PyArray_ITEMSIZE(array);
    for (int d = PyArray_NDIM(array) - 1; d >= 0; d--) {
        npy_intp steps = PyArray_DIM(array, order[d].perm) - 1, stride = llabs(order[d].stride);
        if (steps && stride < span)
            return true;
        span += steps * stride;
    }
    return false;
}

bool takes_results_directly(PyArrayObject *out, PyArray_Descr *result) {
    bool has_kernels = PyDataType_ISDATETIME(result)
                           ? PyArray_CanCastTypeTo(result, PyArray_DESCR(out), NPY_EQUIV_CASTING)
                           : array_format(out) != NO_FORMAT;
    return has_kernels && !may_overlap_itself(out);
}
