#include "python/lags.h"

#include "scan/lag/kernels.h"

/* The package's function from a scalar and a type to a 0-d array, or None. It is set on import. */
static PyObject *as_element;

PyObject *py_use_as_element(PyObject *Py_UNUSED(module), PyObject *function) {
    as_element = Py_NewRef(function);
    return Py_NewRef(Py_None);
}

bool read_fill(holder *held, const kernel *k, PyArray_Descr *type, PyArrayObject **fill) {
    *fill = NULL;
    if (!k->element || k->element == Py_None)
        return true;
    PyObject *found = hold(held, PyObject_CallFunctionObjArgs(as_element, k->element, type, NULL));
    *fill = found == Py_None ? NULL : (PyArrayObject *)found;
    return found;
}

static bool subtracts(const scan_call *c) { return c->job.op->algebra == ALGEBRA_DIFFERENCE; }

bool read_lag(scan_call *c) {
    scan_job *job = &c->job;
    if (c->state && job->parameters[PERIODS] < 0)
        return FAIL(PyExc_ValueError, "periods must not be negative in a Stream");
    if (!read_fill(c->held, c->kernel, c->given_type, &c->initial))
        return false;
    /* Integers in a plain array could not show a vacant place. */
    if (is_integer(job->type) && !job->is_datetime && !c->is_nullable && !c->initial)
        job->type = job->result = FORMAT_F64;
    PyObject *given = (PyObject *)c->given_type;
    return !job->is_datetime || !subtracts(c) ||
           (c->time_type = hold(c->held, ufunc_type("subtract", given, given, NULL)));
}

bool may_refuse_values(const scan_call *c) {
    format given = stored_format(c->input[0]);
    return is_integer(given) && size_of(given) == sizeof(word) &&
           subtracts(c) == is_integer(c->job.type);
}

bool refuse_values(const scan_call *c) {
    if (!subtracts(c))
        return FAIL(PyExc_ValueError,
                    "x has integers that float64 would round; pass a fill_value to keep them %S",
                    c->given_type);
    return FAIL(PyExc_OverflowError, "a result of %s does not fit %S; cast x to %s",
                c->job.op->name, result_type(c, 0),
                c->job.is_datetime ? "a coarser unit" : "floats");
}
