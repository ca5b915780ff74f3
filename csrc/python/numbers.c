#include "python/numbers.h"

bool inspect_words(PyArrayObject *arrays[], int count, format wide, inspection *inspect,
                   const void *context, const char **finding) {
    PyArray_Descr *types[MAX_INPUTS];
    npy_uint32 flags[MAX_INPUTS];
    for (int k = 0; k < count; k++) {
        types[k] = type_of(wide);
        flags[k] = NPY_ITER_READONLY | NPY_ITER_CONTIG | NPY_ITER_ALIGNED;
    }
    NpyIter *pieces = NpyIter_MultiNew(
        count, arrays, NPY_ITER_EXTERNAL_LOOP | NPY_ITER_BUFFERED | NPY_ITER_ZEROSIZE_OK,
        NPY_KEEPORDER, NPY_UNSAFE_CASTING, flags, types);
    if (!pieces)
        return false;
    NpyIter_IterNextFunc *next = NpyIter_GetIterNext(pieces, NULL);
    *finding = NULL;
    for (bool has_more = next && NpyIter_GetIterSize(pieces); has_more;) {
        word *values[MAX_INPUTS];
        for (int k = 0; k < count; k++)
            values[k] = (word *)NpyIter_GetDataPtrArray(pieces)[k];
        *finding = inspect(context, values, *NpyIter_GetInnerLoopSizePtr(pieces));
        has_more = !*finding && next(pieces);
    }
    return NpyIter_Deallocate(pieces) == NPY_SUCCEED && !PyErr_Occurred();
}

static bool is_held(word value, domain from, format target) {
    int64_t lowest = bits_of(lowest_of(target));
    uint64_t highest = bits_of(highest_of(target));
    if (from == REAL)
        return value == trunc(value) && value >= lowest && value < (highest / 2 + 1) * 2.0;
    return from == SIGNED && bits_of(value) < 0 ? bits_of(value) >= lowest
                                                : (uint64_t)bits_of(value) <= highest;
}

static const char *find_misfit(const void *context, word *const values[], ptrdiff_t count) {
    const format *from = context, *target = from + 1;
    for (ptrdiff_t i = 0; i < count; i++)
        if (!is_held(values[0][i], domain_of(*from), *target))
            return "misfit";
    return NULL;
}

/* Objects and longdouble. NULL, perhaps with no exception, if they do not convert. */
static PyArrayObject *convert_foreign(holder *held, PyArrayObject *given, format wide) {
    if (!is_integer(wide)) {
        /* NumPy's cast would take None and text; an addition does not. */
        PyObject *zero = hold(held, PyLong_FromLong(0));
        PyObject *sum = zero ? hold(held, PyNumber_Add((PyObject *)given, zero)) : NULL;
        given = PyArray_ISOBJECT(given) && sum ? read_array(held, sum, "a number") : given;
        return sum && given ? cast_array(held, given, wide) : NULL;
    }
    /* As objects, numbers out of range raise and do not wrap. */
    PyArrayObject *objects = hold(held, PyArray_Cast(given, NPY_OBJECT));
    PyArrayObject *integers = objects ? cast_array(held, objects, wide) : NULL;
    PyObject *same =
        integers ? hold(held, PyObject_RichCompare((PyObject *)integers, (PyObject *)given, Py_EQ))
                 : NULL;
    PyObject *all = same ? hold(held, PyObject_CallMethod(same, "all", NULL)) : NULL;
    return all && PyObject_IsTrue(all) == 1 ? integers : NULL;
}

static bool is_conversion_error(void) {
    return PyErr_ExceptionMatches(PyExc_ArithmeticError) ||
           PyErr_ExceptionMatches(PyExc_TypeError) || PyErr_ExceptionMatches(PyExc_ValueError);
}

PyArrayObject *read_numbers(holder *held, PyObject *value, PyArrayObject *given, format target,
                            const char *argument) {
    if (!check_numeric(PyArray_DESCR(given), argument))
        return NULL;
    if (PyArray_ISDATETIME(given) || (PyArray_ISCOMPLEX(given) && domain_of(target) != COMPLEX)) {
        PyErr_Format(is_integer(target) ? PyExc_ValueError : PyExc_TypeError,
                     "%s has type %S, which a %S result cannot hold", argument,
                     PyArray_DESCR(given), type_of(target));
        return NULL;
    }
    /* NumPy may have made floats of large integers. */
    if (is_integer(target) && PyArray_ISFLOAT(given) &&
        (PyList_Check(value) || PyTuple_Check(value)))
        given = hold(held, PyArray_FROM_OT(value, NPY_OBJECT));
    if (given && array_format(given) == NO_FORMAT)
        given = convert_foreign(held, given, widest_of(target));

    const char *misfit = NULL;
    if (given && is_integer(target) && array_format(given) != target) {
        format formats[] = {widest_of(array_format(given)), target};
        if (!inspect_words(&given, 1, formats[0], find_misfit, formats, &misfit))
            return NULL;
    }
    if (given && !misfit)
        return given;
    if (!PyErr_Occurred() || is_conversion_error()) {
        PyErr_Clear();
        PyErr_Format(PyExc_ValueError, "%s holds a value that %S cannot hold exactly: %R", argument,
                     type_of(target), value);
    }
    return NULL;
}

bool is_missing_object(PyObject *value) {
    if (!value || value == Py_None)
        return true;
    if (PyFloat_CheckExact(value) || PyLong_CheckExact(value))
        return PyFloat_CheckExact(value) && isnan(PyFloat_AsDouble(value));
    PyObject *same = PyObject_RichCompare(value, value, Py_EQ);
    /* A comparison with pandas' NA gives NA. */
    bool is_answer = same && (PyBool_Check(same) || PyArray_IsScalar(same, Bool));
    bool missing = is_answer ? !PyObject_IsTrue(same) : same == value;
    Py_XDECREF(same);
    return missing;
}

PyArrayObject *find_missing_objects(holder *held, PyObject *objects) {
    PyArrayObject *dense = hold(held, PyArray_FROM_OTF(objects, NPY_OBJECT, NPY_ARRAY_IN_ARRAY));
    shape s;
    if (!dense)
        return NULL;
    copy_shape(&s, dense);
    PyArrayObject *flags = new_like(held, NULL, &s, FORMAT_BOOL);
    for (npy_intp i = 0, size = PyArray_SIZE(dense); flags && i < size; i++) {
        PyObject *value = Py_XNewRef(((PyObject **)PyArray_DATA(dense))[i]);
        PyArray_BYTES(flags)[i] = is_missing_object(value);
        Py_XDECREF(value);
        if (PyErr_Occurred())
            return NULL;
    }
    return flags;
}
