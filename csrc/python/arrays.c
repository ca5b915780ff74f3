#include "python/arrays.h"

#include "python/faults.h"

static bool refuse_masked(holder *held, PyObject *value, const char *argument) {
    PyObject *is_masked = hold(held, import_name("numpy.ma", "is_masked"));
    PyObject *answer =
        is_masked ? hold(held, PyObject_CallFunctionObjArgs(is_masked, value, NULL)) : NULL;
    return answer && (answer != Py_True ||
                      FAIL(PyExc_ValueError, "%s must not have masked elements", argument));
}

PyArrayObject *read_array(holder *held, PyObject *value, const char *argument) {
    if (PyArray_CheckExact(value))
        return (PyArrayObject *)value;
    if (value == Py_None) {
        PyErr_Format(PyExc_TypeError, "%s must be an array or a number, not None", argument);
        return NULL;
    }
    if (PyArray_Check(value) && !refuse_masked(held, value, argument))
        return NULL;
    PyArrayObject *array = hold(held, PyArray_FROM_OF(value, NPY_ARRAY_ENSUREARRAY));
    if (!array) {
        const char *trouble = "cannot be made an array";
        reword(held, PyExc_ValueError, PyExc_ValueError, argument, trouble);
        reword(held, PyExc_TypeError, PyExc_TypeError, argument, trouble);
        /* Such as from a tensor that needs a gradient. */
        reword(held, PyExc_RuntimeError, PyExc_TypeError, argument, trouble);
    }
    return array;
}

PyArrayObject *cast_array(holder *held, PyArrayObject *array, format f) {
    if (PyArray_DESCR(array) == type_of(f))
        return array;
    Py_INCREF((PyObject *)type_of(f));
    return hold(held, PyArray_CastToType(array, type_of(f), 0));
}

bool check_out(holder *held, PyObject *object, const shape *s, PyArray_Descr *result) {
    if (!PyArray_Check(object)) {
        PyObject *name = hold(held, get_attribute((PyObject *)Py_TYPE(object), "__name__"));
        return name && FAIL(PyExc_TypeError, "out must be a NumPy array, not %S", name);
    }
    PyArrayObject *out = (PyArrayObject *)object;
    PyArray_Descr *type = PyArray_DESCR(out);
    if (PyArray_NDIM(out) != s->rank || !PyArray_CompareLists(PyArray_DIMS(out), s->sizes, s->rank))
        return FAIL(PyExc_ValueError, "out has shape %S, but the result has shape %S",
                    tuple_of_sizes(held, out), shape_tuple(held, s));
    if (!PyArray_ISWRITEABLE(out))
        return FAIL(PyExc_ValueError, "out is read-only");
    return check_numeric(type, "out") &&
           (casts_within_kind(result, type) ||
            FAIL(PyExc_TypeError, "out has type %S, to which %S cannot be cast ('same_kind')", type,
                 result));
}

/* Whether `model` has a stride to go by in every dimension of the shape that needs one. */
static bool sets_order(PyArrayObject *model, const shape *s) {
    if (!model || PyArray_IS_C_CONTIGUOUS(model) || PyArray_NDIM(model) != s->rank)
        return false;
    for (int d = 0; d < s->rank; d++)
        if (s->sizes[d] > 1 && PyArray_DIM(model, d) > 1 && PyArray_STRIDE(model, d) == 0)
            return false;
    return true;
}

PyArrayObject *new_like(holder *held, PyArrayObject *model, const shape *s, format f) {
    npy_intp strides[MAX_RANK];
    bool ordered = sets_order(model, s);
    if (ordered) {
        npy_stride_sort_item order[MAX_RANK];
        PyArray_CreateSortedStridePerm(s->rank, PyArray_STRIDES(model), order);
        size_t stride = size_of(f);
        for (int d = s->rank - 1; d >= 0; stride *= s->sizes[order[d--].perm])
            strides[order[d].perm] = stride;
    }
    Py_INCREF((PyObject *)type_of(f));
    PyObject *array = PyArray_NewFromDescr(&PyArray_Type, type_of(f), s->rank, s->sizes,
                                           ordered ? strides : NULL, NULL, 0, NULL);
    /* That is how NumPy says that a size overflows. */
    if (!array && PyErr_ExceptionMatches(PyExc_ValueError))
        PyErr_SetString(PyExc_MemoryError, "the result is too large for any memory");
    return hold(held, array);
}

PyArrayObject *view_of(holder *held, PyArrayObject *array, int rank, const npy_intp *sizes,
                       const npy_intp *strides, char *data) {
    Py_INCREF((PyObject *)PyArray_DESCR(array));
    return hold(held,
                PyArray_NewFromDescr(&PyArray_Type, PyArray_DESCR(array), rank, sizes, strides,
                                     data, PyArray_FLAGS(array) & NPY_ARRAY_WRITEABLE, NULL));
}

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
    bool overlaps = written.start < read.end && read.start < written.end;
    return !overlaps || (is_elementwise && lies_alike(out, input)) ? input
                                                                   : copy_distinct(held, input);
}

void shape_lines(line_set *set, const shape *s, axis_set along) {
    for (int k = 0; k < SLOTS; k++)
        set->arrays[k].data = NULL;
    set->along.rank = set->across.rank = 0;
    for (int d = 0; d < s->rank; d++) {
        space *part = along >> d & 1 ? &set->along : &set->across;
        part->dims[part->rank++] = (dimension){.size = s->sizes[d]};
    }
}

static operand *describe(line_set *set, slot s, PyArrayObject *array) {
    format f = array_format(array);
    set->arrays[s] = (operand){PyArray_BYTES(array), f, f, PyArray_ISBYTESWAPPED(array)};
    return &set->arrays[s];
}

/* Counting the array's dimensions from the end, as broadcasting does. */
static ptrdiff_t stride_from_end(PyArrayObject *array, int back) {
    int d = PyArray_NDIM(array) - back;
    return d < 0 || PyArray_DIM(array, d) == 1 ? 0 : PyArray_STRIDE(array, d);
}

operand *attach(line_set *set, axis_set along, slot s, PyArrayObject *array) {
    dimension *next[] = {set->across.dims, set->along.dims};
    for (int d = 0, rank = set->along.rank + set->across.rank; d < rank; d++)
        next[along >> d & 1]++->stride[s] = stride_from_end(array, rank - d);
    return describe(set, s, array);
}

operand *attach_across(line_set *set, slot s, PyArrayObject *array) {
    for (int d = 0; d < set->across.rank; d++)
        set->across.dims[d].stride[s] = stride_from_end(array, set->across.rank - d);
    return describe(set, s, array);
}

operand *attach_along(line_set *set, slot s, PyArrayObject *array) {
    ptrdiff_t stride = stride_from_end(array, 1);
    for (int d = set->along.rank - 1; d >= 0; stride *= set->along.dims[d--].size)
        set->along.dims[d].stride[s] = stride;
    return describe(set, s, array);
}
