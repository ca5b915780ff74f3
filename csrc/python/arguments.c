#include "python/arguments.h"

#include "python/arrays.h"

PyObject *frame_names[FRAME_FIELDS], *option_names[COMMON_OPTIONS], *propagate;

static bool intern_all(PyObject *names[], const char *const texts[], int count) {
    for (int k = 0; k < count; k++)
        if (!(names[k] = PyUnicode_InternFromString(texts[k])))
            return false;
    return true;
}

bool intern_names(void) {
    static const char *const fields[FRAME_FIELDS] = {"axis", "initial", "reset", "offsets",
                                                     "by",   "times",   "mask"};
    static const char *const options[COMMON_OPTIONS] = {"dtype",           "exclusive", "reverse",
                                                        "include_initial", "nan",       "by_time"};
    return intern_all(frame_names, fields, FRAME_FIELDS) &&
           intern_all(option_names, options, COMMON_OPTIONS) &&
           (propagate = PyUnicode_InternFromString("propagate"));
}

bool take_arrays(holder *held, array_arguments *a, PyObject *inputs, int count, PyObject *frame,
                 PyObject *out) {
    PyObject *all = hold(held, PySequence_Tuple(inputs));
    if (!all)
        return false;
    if (PyTuple_Size(all) != count)
        return FAIL(PyExc_TypeError, "the operation takes %d inputs", count);
    for (int k = 0; k < count; k++)
        a->input[k] = PyTuple_GetItem(all, k);
    for (int k = 0; k < FRAME_FIELDS; k++)
        if (!(a->frame[k] = hold(held, PyObject_GetAttr(frame, frame_names[k]))))
            return false;
    a->out = out;
    return true;
}

static bool has_kernels(PyObject *operand) {
    if (PyArray_CheckExact(operand))
        return array_format((PyArrayObject *)operand) != NO_FORMAT;
    int overflow = 0;
    if (PyLong_CheckExact(operand))
        return PyLong_AsLongLongAndOverflow(operand, &overflow), !overflow;
    return PyFloat_CheckExact(operand) || PyArray_IsScalar(operand, Double) ||
           PyArray_IsScalar(operand, Float);
}

bool are_native(const array_arguments *a, int operands, int inputs) {
    for (int k = 0; k < inputs; k++)
        if (!(k < operands ? has_kernels(a->input[k]) : is_plain(a->input[k])))
            return false;
    PyObject *const *frame = a->frame;
    return frame[BY] == Py_None && frame[TIMES] == Py_None && is_plain(frame[INITIAL]) &&
           is_plain(frame[RESET]) && is_plain(frame[OFFSETS]) &&
           (a->out == Py_None || PyArray_CheckExact(a->out));
}
