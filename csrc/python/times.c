#include "python/times.h"

#include "python/state/state.h"
#include "scan/times.h"

/* The greatest integers that are <= and < a number, from its floor. They stop at UINT64_MAX. */
static void bound_ages(PyObject *floor, bool is_whole, uint64_t *within, uint64_t *below) {
    *within = PyLong_AsUnsignedLongLong(floor);
    *below = *within - (is_whole && !PyErr_Occurred());
    PyErr_Clear();
}

/* From the number itself, since a float64 would round a long duration. */
static bool read_ages(holder *held, job_times *t, PyObject *duration) {
    PyObject *whole = hold(held, PyNumber_Long(duration)), *one, *half;
    int is_whole = whole ? PyObject_RichCompareBool(whole, duration, Py_EQ) : -1;
    if (is_whole < 0 || !(one = hold(held, PyLong_FromLong(1))) ||
        !(half = hold(held, PyNumber_Rshift(whole, one))))
        return false;
    bool is_even = is_whole && !(PyLong_AsUnsignedLongLongMask(whole) & 1);
    bound_ages(whole, is_whole, &t->age_within, &t->age_below);
    bound_ages(half, is_even, &t->half_within, &t->half_below);
    return true;
}

static bool read_clock(scan_call *c, PyObject *clock) {
    job_times *t = &c->job.times;
    PyObject *duration;
    if (!c->job.by_time || Py_TYPE(clock) != clock_class)
        return FAIL(PyExc_ValueError, "a kernel has a Clock if it goes by time, and only then");
    if (!PyArg_ParseTuple(clock, "O!O", &PyArray_Type, &c->times, &duration))
        return false;
    t->duration = PyFloat_AsDouble(duration);
    t->are_real = stored_format(c->times) == FORMAT_F64;
    t->has_nat = PyArray_ISDATETIME(c->times);
    if (!(t->duration > 0 && isfinite(t->duration)))
        return FAIL(PyExc_ValueError, "times have no valid duration");
    return read_ages(c->held, t, duration);
}

bool read_times(scan_call *c) {
    PyObject *times = c->given->frame[TIMES];
    if (c->state && c->state->now.times.duration && c->job.by_time && PyArray_Check(times))
        c->times = (PyArrayObject *)times, c->job.times = c->state->now.times;
    else if (!read_clock(c, times))
        return false;
    format f = stored_format(c->times);
    if ((f != FORMAT_I64 && f != FORMAT_U64 && f != FORMAT_F64) ||
        PyArray_ISBYTESWAPPED(c->times) || PyArray_NDIM(c->times) != 1)
        return FAIL(PyExc_ValueError, "times have no valid type or shape");
    return PyArray_SIZE(c->times) == c->length ||
           FAIL(PyExc_ValueError, "times has length %zd, but the axis has length %zd",
                PyArray_SIZE(c->times), c->length);
}

bool refuse_disorder(scan_call *c) {
    ptrdiff_t at = find_disorder(&c->job), row = c->job.reverse ? c->length - 1 - at : at;
    PyObject *time, *number, *text, *error;
    if ((time = hold(c->held, PySequence_GetItem((PyObject *)c->times, row))) &&
        (number = hold(c->held, PyLong_FromSsize_t(row))) &&
        (text = hold(
             c->held,
             PyUnicode_FromFormat(
                 "times must never decrease within a segment or group, but row %zd, at time %S, is "
                 "out of order; sort the rows. If they are newest first, flip them to scan from "
                 "the "
                 "oldest, or flip them and pass reverse=True to scan from the newest",
                 row, time))) &&
        (error = hold(c->held, PyObject_CallFunctionObjArgs(PyExc_ValueError, text, NULL))) &&
        PyObject_SetAttrString(error, "row", number) == 0)
        PyErr_SetObject(PyExc_ValueError, error);
    return false;
}
