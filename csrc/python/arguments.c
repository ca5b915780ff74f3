#include "python/arguments.h"

#include "python/arrays.h"

PyObject *frame_names[FRAME_FIELDS], *option_names[COMMON_OPTIONS], *propagate;

PyTypeObject *frame_class, *codes_class, *clock_class;

static bool intern_all(PyObject *names[], const char *const texts[], int count) {
    for (int k = 0; k < count; k++)
        if (!(names[k] = PyUnicode_InternFromString(texts[k])))
            return false;
    return true;
}

bool intern_names(void) {
    static const char *const fields[FRAME_FIELDS] = {"axis", "initial", "reset", "offsets",
                                                     "by",   "times",   "mask"};
    static const char *const options[COMMON_OPTIONS] = {"dtype",           "exclusive",  "reverse",
                                                        "include_initial", "nan",        "by_time",
                                                        "total",           "compensated"};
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
    if (Py_TYPE(frame) != frame_class)
        return FAIL(PyExc_TypeError, "the frame must be a Frame");
    for (int k = 0; k < FRAME_FIELDS; k++)
        a->frame[k] = PyTuple_GetItem(frame, k);
    a->out = out;
    return true;
}

PyObject *new_frame(holder *held, PyObject *const fields[]) {
    newfunc new_tuple = (newfunc)PyType_GetSlot(&PyTuple_Type, Py_tp_new);
    PyObject *values = hold(held, new_tuple_of(fields, FRAME_FIELDS));
    PyObject *args = values ? hold(held, PyTuple_Pack(1, values)) : NULL;
    return args ? hold(held, new_tuple(frame_class, args, NULL)) : NULL;
}

PyObject *py_use_classes(PyObject *Py_UNUSED(module), PyObject *args) {
    holder held = {0};
    PyTypeObject *frame, *codes, *clock;
    if (!PyArg_ParseTuple(args, "O!O!O!", &PyType_Type, &frame, &PyType_Type, &codes, &PyType_Type,
                          &clock))
        return NULL;
    PyObject *theirs = hold(&held, get_attribute((PyObject *)frame, "_fields"));
    PyObject *ours = hold(&held, new_tuple_of(frame_names, FRAME_FIELDS));
    int is_same = theirs && ours ? PyObject_RichCompareBool(theirs, ours, Py_EQ) : -1;
    if (is_same < 1)
        return release(&held,
                       is_same ? NULL
                               : PyErr_Format(PyExc_TypeError, "a Frame has the fields %R", ours));
    frame_class = frame, codes_class = codes, clock_class = clock;
    Py_INCREF(args); /* which keeps them */
    return release(&held, Py_None);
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
    return (frame[BY] == Py_None || Py_TYPE(frame[BY]) == codes_class) &&
           (frame[TIMES] == Py_None || Py_TYPE(frame[TIMES]) == clock_class) &&
           is_plain(frame[INITIAL]) && is_plain(frame[RESET]) && is_plain(frame[OFFSETS]) &&
           (a->out == Py_None || PyArray_CheckExact(a->out));
}
