#include "python/state/keys.h"

#include "python/arguments.h"
#include "python/keys.h"

/* So many keys of any type are read one by one. A sample of so many integers shows whether most of
 * an array's are distinct. */
enum { FEW_KEYS = 8, SAMPLE = 4096 };

static PyObject *as_codes, *as_list, *shown, *in_stream_type;

PyObject *py_use_readers(PyObject *Py_UNUSED(module), PyObject *args) {
    if (!PyArg_ParseTuple(args, "OOOO", &as_codes, &as_list, &shown, &in_stream_type))
        return NULL;
    Py_INCREF(args); /* which keeps them */
    return Py_NewRef(Py_None);
}

bool is_single(PyObject *value) {
    if (PyUnicode_Check(value) || PyLong_Check(value) || PyArray_IsScalar(value, Generic) ||
        PyFloat_Check(value) || PyBytes_Check(value))
        return true;
    if (PyArray_Check(value) || PyList_Check(value))
        return PyArray_Check(value) && !PyArray_NDIM((PyArrayObject *)value);
    return !PyObject_HasAttrString(value, "__len__") && !PyObject_HasAttrString(value, "__array__");
}

static PyObject *new_list_of(PyObject *value) {
    if (!is_single(value))
        return Py_NewRef(value);
    return PyArray_Check(value) ? PyArray_Ravel((PyArrayObject *)value, NPY_CORDER)
                                : Py_BuildValue("[O]", value);
}

PyObject *with_scalars_listed(holder *held, PyObject *value) {
    if (!PyTuple_Check(value))
        return value == Py_None ? value : hold(held, new_list_of(value));
    PyObject *parts = hold(held, PyTuple_New(PyTuple_Size(value)));
    for (Py_ssize_t k = 0; parts && k < PyTuple_Size(value); k++) {
        PyObject *part = new_list_of(PyTuple_GetItem(value, k));
        if (!part)
            return NULL;
        PyTuple_SetItem(parts, k, part);
    }
    return parts;
}

static bool is_column_of(PyObject *value, const char *kinds) {
    return PyArray_CheckExact(value) && PyArray_NDIM((PyArrayObject *)value) == 1 &&
           strchr(kinds, PyArray_DESCR((PyArrayObject *)value)->kind);
}

static bool is_short_column(PyObject *value) {
    if (!PyList_CheckExact(value))
        return is_column_of(value, "biufSUTOmM") && PyObject_Length(value) <= FEW_KEYS;
    /* A list of Series stands for a tuple of them. */
    Py_ssize_t count = PyList_Size(value);
    PyObject *first = count && count <= FEW_KEYS ? PySequence_GetItem(value, 0) : NULL;
    bool is_short = first && is_single(first);
    Py_XDECREF(first);
    return is_short;
}

/* 1, 0, or -1 after an exception. Numbering such keys first would only repeat the lookups. */
static int are_mostly_distinct(holder *held, PyObject *integers) {
    if (PyObject_Length(integers) <= SAMPLE / 16)
        return true;
    PyObject *sample = hold(held, PySequence_GetSlice(integers, 0, SAMPLE));
    PyObject *numbered = sample ? hold(held, py_factorize(NULL, sample)) : NULL;
    return numbered
               ? 8 * PyObject_Length(PyTuple_GetItem(numbered, 1)) > 7 * PyObject_Length(sample)
               : -1;
}

PyObject *prepare_keys(holder *held, PyObject *by) {
    if (by == Py_None || Py_TYPE(by) == codes_class)
        return by;
    PyObject *columns = PyTuple_CheckExact(by) ? by : hold(held, PyTuple_Pack(1, by));
    if (!columns)
        return NULL;
    int goes_by_rows = PyTuple_Size(columns) > 0;
    for (Py_ssize_t k = 0; goes_by_rows && k < PyTuple_Size(columns); k++) {
        PyObject *column = PyTuple_GetItem(columns, k);
        goes_by_rows = is_short_column(column) &&
                       PyObject_Length(column) == PyObject_Length(PyTuple_GetItem(columns, 0));
    }
    if (!goes_by_rows && is_column_of(by, "iu"))
        goes_by_rows = are_mostly_distinct(held, by);
    if (goes_by_rows < 0 || PyErr_Occurred())
        return NULL;
    return goes_by_rows ? columns : hold(held, PyObject_CallFunctionObjArgs(as_codes, by, NULL));
}

/* Leaves them unset if some are too large for int64. */
static bool read_integers(holder *held, PyArrayObject *column, key_list *keys) {
    PyArrayObject *dense = hold(held, PyArray_FromArray(column, PyArray_DescrFromType(NPY_INT64),
                                                        NPY_ARRAY_IN_ARRAY | NPY_ARRAY_FORCECAST));
    if (!dense)
        return false;
    const int64_t *integers = PyArray_DATA(dense);
    int64_t signs = 0;
    keys->count = PyArray_SIZE(dense);
    for (ptrdiff_t i = 0; PyArray_ISUNSIGNED(column) && i < keys->count; i++)
        signs |= integers[i];
    keys->integers = signs < 0 ? NULL : integers;
    return true;
}

static bool read_columns(holder *held, PyObject *given, key_list *keys) {
    PyObject *columns = hold(held, PySequence_Tuple(given));
    if (!columns)
        return false;
    PyObject *first = PyTuple_GetItem(columns, 0);
    keys->arrays = PyTuple_Size(columns);
    if (!first || (keys->arrays == 1 && is_column_of(first, "iu") &&
                   !read_integers(held, (PyArrayObject *)first, keys)))
        return false;
    if (keys->integers)
        return true;
    if (!(keys->columns = hold(held, PyTuple_New(keys->arrays))))
        return false;
    for (int k = 0; k < keys->arrays; k++) {
        PyObject *column = PyTuple_GetItem(columns, k);
        column = PyList_CheckExact(column) || is_short_column(column)
                     ? Py_NewRef(column)
                     : PyObject_CallFunctionObjArgs(as_list, column, NULL);
        if (!column)
            return false;
        PyTuple_SetItem(keys->columns, k, column);
    }
    return (keys->count = PyObject_Length(PyTuple_GetItem(keys->columns, 0))) >= 0;
}

bool read_keys(holder *held, PyObject *prepared, key_list *keys) {
    *keys = NO_KEYS;
    if (Py_TYPE(prepared) != codes_class)
        return prepared == Py_None || read_columns(held, prepared, keys);
    keys->codes = (PyArrayObject *)PyTuple_GetItem(prepared, CODES);
    return read_columns(held, PyTuple_GetItem(prepared, DISTINCT), keys);
}

/* NumPy's text and integers become Python's here, which saves them a call of the package. */
static PyObject *item_at(PyObject *column, ptrdiff_t index) {
    PyObject *item = PySequence_GetItem(column, index), *plain;
    if (!item || PyUnicode_CheckExact(item))
        return item;
    if (Py_TYPE(item) == &PyUnicodeArrType_Type)
        plain = PyUnicode_FromObject(item);
    else if (PyArray_IsScalar(item, Integer) && !PyArray_IsScalar(item, Timedelta))
        plain = PyNumber_Index(item);
    else
        return item;
    Py_DECREF(item);
    return plain;
}

PyObject *key_at(const key_list *keys, ptrdiff_t index) {
    Py_ssize_t count = PyTuple_Size(keys->columns);
    if (count == 1)
        return item_at(PyTuple_GetItem(keys->columns, 0), index);
    PyObject *key = PyTuple_New(count);
    for (Py_ssize_t k = 0; key && k < count; k++) {
        PyObject *part = item_at(PyTuple_GetItem(keys->columns, k), index);
        if (part)
            PyTuple_SetItem(key, k, part);
        else
            Py_CLEAR(key);
    }
    return key;
}

/* A whole float has an integer for its value. */
PyObject *value_of_key(PyObject *key) {
    return is_own_value(key) && !PyFloat_CheckExact(key) ? Py_NewRef(key) : call_value_of(key);
}

PyObject *shown_key(PyObject *key) {
    return is_own_value(key) ? Py_NewRef(key) : PyObject_CallFunctionObjArgs(shown, key, NULL);
}

PyArrayObject *read_stream_times(holder *held, PyObject *times, PyObject *clock) {
    PyArrayObject *array = PyArray_CheckExact(times) ? (PyArrayObject *)times : NULL;
    if (PyArray_IsScalar(times, Generic) || PyFloat_CheckExact(times) || PyLong_CheckExact(times)) {
        if (!(array = hold(held, PyArray_FROM_O(times))))
            return NULL;
    }
    if (array && PyArray_NDIM(array) <= 1 &&
        PyArray_EquivTypes(PyArray_DESCR(array), (PyArray_Descr *)clock)) {
        return PyArray_NDIM(array)
                   ? array
                   : view_of(held, array, 1, &(npy_intp){1}, NULL, PyArray_BYTES(array));
    }
    PyObject *listed = PyTuple_Check(times) ? times : with_scalars_listed(held, times);
    return listed ? hold(held, PyObject_CallFunctionObjArgs(in_stream_type, listed, clock, NULL))
                  : NULL;
}
