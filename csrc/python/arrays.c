#include "python/arrays.h"

#include "python/faults.h"

bool holds_only_numbers(PyObject *value, int depth) {
    if (PyFloat_CheckExact(value) || PyLong_CheckExact(value) || PyBool_Check(value) ||
        PyComplex_CheckExact(value))
        return true;
    /* Times may differ in their units. */
    if (PyArray_CheckExact(value))
        return !PyArray_ISDATETIME((PyArrayObject *)value);
    if (!PyList_CheckExact(value) && !PyTuple_CheckExact(value))
        return PyArray_IsScalar(value, Bool) ||
               (PyArray_IsScalar(value, Number) && !PyArray_IsScalar(value, Timedelta));
    bool all = depth < MAX_RANK;
    for (Py_ssize_t i = 0, count = PySequence_Size(value); all && i < count; i++) {
        PyObject *item = PySequence_GetItem(value, i);
        /* Another thread may have shortened the list. */
        if (!item)
            PyErr_Clear();
        all = item && holds_only_numbers(item, depth + 1);
        Py_XDECREF(item);
    }
    return all;
}

PyArrayObject *read_array(holder *held, PyObject *value, const char *argument) {
    if (PyArray_CheckExact(value))
        return (PyArrayObject *)value;
    if (value == Py_None) {
        PyErr_Format(PyExc_TypeError, "%s must be an array or a number, not None", argument);
        return NULL;
    }
    PyArrayObject *array = hold(held, PyArray_FROM_OF(value, NPY_ARRAY_ENSUREARRAY));
    if (!array)
        reword(held, PyExc_ValueError, PyExc_ValueError, argument, "cannot be made an array");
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

PyArrayObject *new_array(holder *held, PyArrayObject *model, const shape *s, PyArray_Descr *type) {
    npy_intp strides[MAX_RANK];
    bool ordered = sets_order(model, s);
    if (ordered) {
        npy_stride_sort_item order[MAX_RANK];
        PyArray_CreateSortedStridePerm(s->rank, PyArray_STRIDES(model), order);
        size_t stride = PyDataType_ELSIZE(type);
        for (int d = s->rank - 1; d >= 0; stride *= s->sizes[order[d--].perm])
            strides[order[d].perm] = stride;
    }
    Py_INCREF((PyObject *)type);
    PyObject *array = PyArray_NewFromDescr(&PyArray_Type, type, s->rank, s->sizes,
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

void shape_lines(line_set *set, const shape *s, axis_set along, int slots) {
    for (int k = 0; k < slots; k++)
        set->arrays[k].data = NULL;
    set->along = (space){0, slots, set->room};
    for (int d = 0; d < s->rank; d++)
        if (along >> d & 1)
            space_extend(&set->along, s->sizes[d]);
    /* Each space keeps one dimension, even if it has none of the shape's. */
    set->across = (space){0, slots, set->room + larger(set->along.rank, 1)};
    for (int d = 0; d < s->rank; d++)
        if (!(along >> d & 1))
            space_extend(&set->across, s->sizes[d]);
}

static operand *describe(line_set *set, slot s, PyArrayObject *array) {
    format f = stored_format(array);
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
