#include "python/state/event.h"

#include "base/control.h"
#include "base/convert.h"
#include "python/faults.h"

bool is_event(const array_arguments *a, const op_traits *t) {
    for (int k = 0; k < operands_of(t); k++)
        if (a->input[k] == Py_None || !is_single(a->input[k]))
            return false;
    return true;
}

static bool is_python_number(PyObject *value) {
    return PyFloat_CheckExact(value) || PyLong_CheckExact(value) || PyBool_Check(value) ||
           PyComplex_CheckExact(value);
}

/* Rounds a float or a complex number, as a cast does. */
static bool round_into(PyArrayObject *array, PyObject *number) {
    word parts[] = {PyComplex_RealAsDouble(number), PyComplex_ImagAsDouble(number)};
    take_faults();
    unsigned faults =
        convert()->narrow(PyArray_BYTES(array), (planes){parts, 1}, 1, array_format(array));
    return report_faults("cast", (faults | take_faults()) & FAULT_OVERFLOW);
}

/* Writes a number, and says whether it is there exactly. */
static bool write_exactly(holder *held, PyArrayObject *array, PyObject *number) {
    format f = array_format(array);
    if (is_integer(f)) {
        PyObject *whole = hold(held, PyNumber_Long(number));
        if (!whole || PyArray_SETITEM(array, PyArray_BYTES(array), whole) < 0)
            return false;
    } else {
        word parts[] = {PyFloat_AsDouble(number), 0};
        convert()->narrow(PyArray_BYTES(array), (planes){parts, 1}, 1, f);
    }
    word parts[2 * PLANE_SLACK];
    convert()->widen((planes){parts, PLANE_SLACK}, PyArray_BYTES(array), 1, f);
    PyObject *back = PyErr_Occurred()         ? NULL
                     : !is_integer(f)         ? PyFloat_FromDouble(parts[0])
                     : domain_of(f) == SIGNED ? PyLong_FromLongLong(bits_of(parts[0]))
                                              : PyLong_FromUnsignedLongLong(bits_of(parts[0]));
    return hold(held, back) && PyObject_RichCompareBool(back, number, Py_EQ) > 0;
}

/* The number as an array, if the type holds it or both are floating. Else the number itself. */
static PyObject *in_type(holder *held, PyObject *number, PyObject *type) {
    format f = format_of((PyArray_Descr *)type);
    if (!number || f == NO_FORMAT || !is_python_number(number) ||
        (PyComplex_Check(number) && domain_of(f) != COMPLEX))
        return number;
    PyArrayObject *array = new_line(held, 1, f);
    if (!array)
        return NULL;
    if (!PyLong_Check(number) && !is_integer(f))
        return round_into(array, number) ? (PyObject *)array : NULL;
    if (write_exactly(held, array, number))
        return (PyObject *)array;
    /* Those are how Python says that it is too large, or a NaN. */
    if (PyErr_ExceptionMatches(PyExc_OverflowError) || PyErr_ExceptionMatches(PyExc_ValueError))
        PyErr_Clear();
    return PyErr_Occurred() ? NULL : number;
}

/* An operand of a user's step stays a scalar, so that it has no say in the results' type. */
static PyObject *in_own_type(holder *held, PyObject *number, PyObject *types, int k) {
    PyObject *type = PyTuple_GetItem(types, k), *array = type ? in_type(held, number, type) : NULL;
    if (!array || array == number)
        return array;
    return hold(held, PyArray_Newshape((PyArrayObject *)array, &(PyArray_Dims){0}, NPY_CORDER));
}

static PyObject *as_python_number(holder *held, PyObject *number, bool is_numpy) {
    return is_numpy ? hold(held, PyObject_CallMethod(number, "item", NULL)) : number;
}

bool read_event(holder *held, const cursor *now, const kernel *k, array_arguments *a) {
    const op_traits *t = record_of(k->op)->traits;
    for (int i = 0; i < t->data; i++) {
        PyObject **operand = &a->input[i];
        bool is_numpy = PyArray_IsScalar(*operand, Number) || PyArray_IsScalar(*operand, Bool);
        bool has_own_type = is_numpy && operands_of(t) == 1;
        bool may_convert = now->position && (is_numpy || is_python_number(*operand));
        if (may_convert && record_of(k->op)->is_users)
            *operand = in_own_type(held, as_python_number(held, *operand, is_numpy),
                                   now->objects[GIVEN], i);
        else if (has_own_type)
            *operand = hold(held, PyArray_FROM_O(*operand));
        else if (may_convert && keeps_chunk_type(k))
            *operand = in_type(held, as_python_number(held, *operand, is_numpy),
                               now->objects[i ? RESULT : GIVEN]);
        if (!*operand)
            return false;
    }
    PyObject **reset = &a->frame[RESET];
    return *reset == Py_None || !is_single(*reset) || (*reset = with_scalars_listed(held, *reset));
}
