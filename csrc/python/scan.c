/* Finds room for a scan's result, makes the call a job, and runs it. */
#include "python/cursor.h"
#include "python/entries.h"
#include "python/faults.h"
#include "python/memory.h"
#include "python/overlap.h"
#include "python/request.h"
#include "python/times.h"

/* The array that the job writes, and the part of it that follows any start value. */
typedef struct {
    PyArrayObject *whole, *rest;
    PyArrayObject *shared; /* `whole`, if it is the user's and so may overlap an input */
} target;

static PyArrayObject *largest_operand(const scan_call *c) {
    PyArrayObject *largest = c->input[0];
    for (int k = 1; k < c->operands; k++)
        if (PyArray_SIZE(c->input[k]) > PyArray_SIZE(largest))
            largest = c->input[k];
    return largest;
}

static bool find_target(scan_call *c, target *t) {
    shape s;
    int axis = c->axis == FLATTENED ? 0 : c->axis;
    drop_axes(&s, &c->shape, c->axis == FLATTENED ? ALL_AXES - 1 : 0);
    s.sizes[axis] = (size_t)c->length + c->include_initial;

    PyArrayObject *out = c->field[OUT] == Py_None ? NULL : (PyArrayObject *)c->field[OUT];
    if (out && !check_out(&c->held, (PyObject *)out, &s, type_of(c->job.result)))
        return false;
    t->shared = out && takes_results_directly(out) ? out : NULL;
    /* Any other `out` is filled from the accumulator's type. */
    bool is_wide = out && !c->dtype && !is_integer(c->job.result);
    format f = is_wide ? widest_of(c->job.result) : c->job.result;
    t->rest = t->whole = t->shared ? t->shared : new_result(&c->held, largest_operand(c), &s, f);
    if (!t->whole || !c->include_initial)
        return t->whole;

    char *data = PyArray_BYTES(t->whole);
    npy_intp step = PyArray_STRIDE(t->whole, axis);
    s.sizes[axis] = c->length;
    c->job.start = c->job.reverse ? data + c->length * step : data;
    t->rest = view_of(&c->held, t->whole, s.rank, s.sizes, PyArray_STRIDES(t->whole),
                      c->job.reverse ? data : data + step);
    return t->rest;
}

static bool attach_inputs(scan_call *c, const target *t) {
    format wide = widest_of(c->job.type);
    for (int k = 0; k < c->inputs; k++) {
        PyArrayObject *input = c->input[k];
        if (t->shared && !(input = apart_from(&c->held, t->rest, input, !c->job.op->is_window)))
            return false;
        operand *o = attach(&c->job.set, c->along, SLOT_X + k, input);
        bool is_rounded = k < c->operands && (c->operands == 1 || PyArray_NDIM(input));
        if (!choose_cast(o->stored, is_rounded ? c->job.type : wide, &o->cast))
            return false;
    }
    return true;
}

static bool attach_frame(scan_call *c, const target *t) {
    scan_job *job = &c->job;
    PyArrayObject **arrays[] = {&c->mask, &c->reset, &c->offsets, &c->initial, &c->times};
    bool is_along = c->reset && PyArray_NDIM(c->reset) == 1;
    for (size_t k = 0; t->shared && k < sizeof arrays / sizeof *arrays; k++)
        if (*arrays[k] && !(*arrays[k] = apart_from(&c->held, t->shared, *arrays[k], false)))
            return false;
    if (c->mask)
        attach(&job->set, c->along, SLOT_MASK, c->mask);
    if (c->lacking && job->op->may_lack)
        attach(&job->set, c->along, SLOT_MISSING, c->lacking);
    if (c->times)
        attach_times(c);
    if (c->marks && job->op->is_window)
        attach(&job->set, c->along, SLOT_STATE, c->marks);
    if (c->initial)
        attach_across(&job->set, SLOT_INITIAL, c->initial)->cast = widest_of(job->type);
    if (c->reset) {
        operand *flags = is_along ? attach_along(&job->set, SLOT_RESET, c->reset)
                                  : attach(&job->set, c->along, SLOT_RESET, c->reset);
        flags->cast = FORMAT_BOOL;
    }
    if (c->codes) {
        PyArrayObject *dense =
            hold(&c->held,
                 PyArray_FromArray(c->codes, PyArray_DescrFromType(NPY_INT32), NPY_ARRAY_IN_ARRAY));
        if (!dense)
            return false;
        job->codes = PyArray_DATA(dense);
    }
    if (c->offsets) {
        job->offsets = PyArray_DATA(c->offsets);
        job->offset_count = PyArray_SIZE(c->offsets);
    }
    return true;
}

/* It comes from the package, and lies as `out` does. */
static bool attach_second(scan_call *c, const target *t) {
    PyArrayObject *second = (PyArrayObject *)c->field[SECOND];
    if (!PyArray_Check(c->field[SECOND]) || !t->shared || !PyArray_ISWRITEABLE(second) ||
        PyArray_DESCR(second) != PyArray_DESCR(t->rest) || !PyArray_SAMESHAPE(second, t->rest) ||
        !PyArray_CompareLists(PyArray_STRIDES(second), PyArray_STRIDES(t->rest), c->shape.rank))
        return FAIL(PyExc_ValueError, "%s needs two arrays for its results", c->job.op->name);
    c->job.second_offset = (uintptr_t)PyArray_DATA(second) - (uintptr_t)PyArray_DATA(t->rest);
    return true;
}

static bool make_job(scan_call *c, const target *t) {
    scan_job *job = &c->job;
    shape_lines(&job->set, &c->shape, c->along);
    operand *out = c->axis == FLATTENED ? attach_along(&job->set, SLOT_OUT, t->rest)
                                        : attach(&job->set, c->along, SLOT_OUT, t->rest);
    if (c->dtype)
        out->cast = job->type;
    job->new_result = t->shared || c->include_initial ? NULL : PyArray_BYTES(t->whole);
    return attach_inputs(c, t) && attach_frame(c, t) &&
           (!job->op->gives_two || attach_second(c, t));
}

/* From so many elements on, a window that is written in place goes slab by slab. */
enum { TOO_MANY_TO_COPY = 1 << 20 };

static bool replaces_large_input(const scan_call *c) {
    PyObject *out = c->field[OUT];
    return PyArray_Check(out) && PyArray_DATA((PyArrayObject *)out) == PyArray_DATA(c->input[0]) &&
           PyArray_SIZE(c->input[0]) >= TOO_MANY_TO_COPY && !c->times && !c->codes && !c->offsets;
}

/* The package keeps a window's tail, and sees whether NaNs leave an integer without a result. */
static bool needs_package(const scan_call *c) {
    bool may_lack_unseen = is_integer(c->job.result) && !is_integer(c->given) && !c->lacking;
    return c->job.op->is_window &&
           (c->field[PUSH] != Py_None || may_lack_unseen || replaces_large_input(c));
}

static PyObject *run_call(scan_call *c) {
    scan_job *job = &c->job;
    target t;
    PyObject *cursor = NULL;
    if (c->goes_through_numpy || needs_package(c))
        return Py_NotImplemented;
    if (!find_target(c, &t) || !make_job(c, &t))
        return NULL;
    job->is_stream = c->field[PUSH] != Py_None;
    job->kernels = choose_kernels(job);
    if (job->is_stream && !(cursor = advance_cursor(c)))
        return NULL;

    PyThreadState *released = release_gil_for(count_elements(&job->set));
    if (!conclude(released, job->op->name, run_scan(job)))
        return NULL;
    PyObject *out = c->field[OUT];
    if (out != Py_None && !t.shared && PyArray_CopyInto((PyArrayObject *)out, t.whole) < 0)
        return NULL;
    if (cursor)
        PyList_SetItem(c->field[PUSH], 0, Py_NewRef(cursor));
    return out == Py_None ? (PyObject *)t.whole : out;
}

PyObject *py_scan(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    scan_call c;
    float_state saved = float_state_reset();
    PyObject *result = read_call(&c, args, count, true) ? run_call(&c) : NULL;
    float_state_restore(&saved);
    return release(&c.held, result);
}

PyObject *py_check_scan(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    scan_call c;
    if (!read_call(&c, args + 1, count - 1, count && args[0] == Py_True))
        return release(&c.held, NULL);
    return release(&c.held,
                   c.goes_through_numpy ? Py_NotImplemented : (PyObject *)type_of(c.job.result));
}

/* The engine's name, and a list of the facts' names and values. */
static PyObject *describe_report(const scan_call *c, const plan_report *report) {
    PyObject *facts = PyList_New(0);
    for (int k = 0; facts && k < smaller(report->count, MAX_FACTS); k++) {
        PyObject *fact = Py_BuildValue("sn", report->facts[k].name, report->facts[k].value);
        if (!fact || PyList_Append(facts, fact) < 0)
            Py_CLEAR(facts);
        Py_XDECREF(fact);
    }
    return Py_BuildValue("zN", c->job.kernels ? c->job.kernels->engine->name : NULL, facts);
}

PyObject *py_explain(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    plan_report report = {0};
    scan_call c;
    if (!read_call(&c, args, count, true))
        return release(&c.held, NULL);
    c.job.report = &report;
    return release(&c.held, run_call(&c) ? hold(&c.held, describe_report(&c, &report)) : NULL);
}
