#include "python/times.h"

/* From the number itself, since a float64 would round a long duration. */
static bool read_ages(job_times *t, PyObject *duration) {
    PyObject *whole = PyNumber_Long(duration);
    int is_whole = whole ? PyObject_RichCompareBool(whole, duration, Py_EQ) : -1;
    if (is_whole >= 0) {
        t->age_within = PyLong_AsUnsignedLongLong(whole); /* UINT64_MAX if it overflows */
        t->age_below = t->age_within - (is_whole && !PyErr_Occurred());
        PyErr_Clear();
    }
    Py_XDECREF(whole);
    return is_whole >= 0;
}

bool read_duration(scan_call *c, word *duration) {
    job_times *t = &c->job.times;
    PyObject *value = c->field[DURATION];
    *duration = t->duration = PyFloat_AsDouble(value);
    if (!c->job.op->duration || !(*duration > 0 && isfinite(*duration)))
        return FAIL(PyExc_ValueError, "times have no valid duration");
    return read_ages(t, value);
}

static format format_of_times(PyArrayObject *times) {
    return PyArray_ISDATETIME(times) ? FORMAT_I64 : array_format(times);
}

bool read_times(scan_call *c) {
    PyArrayObject *times = c->times = (PyArrayObject *)c->field[TIMES];
    format f = PyArray_Check(c->field[TIMES]) ? format_of_times(times) : NO_FORMAT;
    if (!c->job.op->duration || (f != FORMAT_I64 && f != FORMAT_U64 && f != FORMAT_F64) ||
        PyArray_ISBYTESWAPPED(times) || PyArray_NDIM(times) != 1)
        return FAIL(PyExc_ValueError, "times have no valid type or shape");
    c->job.times.slot = SLOT_X + c->inputs;
    c->job.times.are_real = f == FORMAT_F64;
    c->job.times.has_nat = PyArray_ISDATETIME(times);
    return PyArray_SIZE(times) == c->length ||
           FAIL(PyExc_ValueError, "times has length %zd, but the axis has length %zd",
                PyArray_SIZE(times), c->length);
}

void attach_times(scan_call *c) {
    operand *o = attach_along(&c->job.set, c->job.times.slot, c->times);
    o->stored = o->cast = format_of_times(c->times);
}
