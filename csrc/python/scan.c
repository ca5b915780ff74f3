/* Reads a scan's arguments, finds room for its results, makes it a job, and runs that. */
#include "python/scan.h"

#include "base/control.h"
#include "parallel/parallel.h"
#include "python/faults.h"
#include "python/frame.h"
#include "python/inputs.h"
#include "python/lags.h"
#include "python/overlap.h"
#include "python/state/stage.h"
#include "python/tensors.h"
#include "python/times.h"
#include "python/users.h"
#include "python/values.h"
#include "scan/step/totals.h"

/* Where one output goes. */
typedef struct {
    PyArrayObject *out;          /* the user's, or NULL */
    PyArrayObject *whole, *rest; /* what the job writes, and the part after any start value */
} target;

/* If so, the job writes into the user's array, which may overlap an input. */
INLINE bool is_shared(const target *t) { return t->whole == t->out; }

typedef struct {
    PyObject *values;
    PyArrayObject *missing; /* NULL if nobody needs to know */
} outcome;

/* Field by field, since GCC's way to clear a struct is slow to start. */
void start_job(scan_job *job, const kernel *k) {
    job->op = record_of(k->op);
    job->context = k->op->context;
    job->exclusive = k->options.exclusive;
    job->reverse = k->options.reverse;
    job->by_time = k->options.by_time;
    job->is_total = k->options.is_total;
    job->is_compensated = k->options.is_compensated;
    job->nan = k->options.nan;
    job->parameters = k->options.parameters;
    job->is_datetime = job->is_stream = false;
    job->times = (job_times){0};
    job->start = NULL;
    job->offsets = NULL;
    job->codes = NULL;
    job->position = 0;
    job->earlier_state = NULL;
    job->earlier_ordinals = NULL;
    job->tracks = NULL;
    job->report = NULL;
}

static bool read_call(scan_call *c, bool checks_values) {
    start_job(&c->job, c->kernel);
    return check_frame(c->kernel, c->given->frame) && read_inputs(c) && read_frame(c) &&
           (!is_lag(c->kernel) || read_lag(c)) && (!checks_values || check_values(c));
}

static void find_result_shape(const scan_call *c, shape *s) {
    drop_axes(s, &c->shape, c->axis == FLATTENED ? ALL_AXES - 1 : 0);
    size_t runs = c->codes ? c->job.groups : c->offsets ? PyArray_SIZE(c->offsets) - 1 : 1;
    s->sizes[c->axis == FLATTENED ? 0 : c->axis] =
        c->job.is_total ? runs : (size_t)c->length + c->kernel->options.include_initial;
}

static PyArrayObject *largest_operand(const scan_call *c) {
    PyArrayObject *largest = c->input[0];
    for (int k = 1; k < c->operands; k++)
        if (PyArray_SIZE(c->input[k]) > PyArray_SIZE(largest))
            largest = c->input[k];
    return largest;
}

/* An integer in a plain array cannot show that it is missing, so then the call must be refused. */
static bool may_lack_unseen(const scan_call *c) {
    const op_traits *t = c->job.op->traits;
    if (!c->kernel->op->may_lack || c->is_nullable || c->job.is_datetime)
        return false;
    bool has_integers = false;
    for (int k = 0; k < t->outputs; k++)
        has_integers |= is_integer(result_format(&c->job, k)) &&
                        (t->results[k] != RESULT_FILLED || c->job.is_total);
    /* A lag of integers has a fill value. But a stream may have kept masked elements. */
    if (is_lag(c->kernel))
        return has_integers && c->state;
    bool has_no_gaps = !c->mask && is_integer(array_format(c->input[0])) &&
                       !c->kernel->options.may_lack_without_gaps;
    return has_integers && !(c->kernel->op->engine == ENGINE_WINDOW && has_no_gaps);
}

static bool find_target(scan_call *c, int output, PyObject *out, bool may_share, target *t) {
    shape s;
    find_result_shape(c, &s);
    PyArray_Descr *type = result_type(c, output);
    t->out = out == Py_None ? NULL : (PyArrayObject *)out;
    if (t->out && !check_out(c->held, out, &s, type))
        return false;
    bool shares = t->out && may_share && takes_results_directly(t->out, type);
    /* Any other `out` is filled from the accumulator's type. */
    if (t->out && !c->kernel->dtype && !is_integer(result_format(&c->job, output)))
        type = type_of(widest_of(result_format(&c->job, output)));
    t->rest = t->whole = shares ? t->out : new_result(c->held, largest_operand(c), &s, type);
    if (!t->whole || !c->kernel->options.include_initial)
        return t->whole;

    int axis = c->axis == FLATTENED ? 0 : c->axis;
    char *data = PyArray_BYTES(t->whole);
    npy_intp step = PyArray_STRIDE(t->whole, axis);
    s.sizes[axis] = c->length;
    c->job.start = c->job.reverse ? data + c->length * step : data;
    t->rest = view_of(c->held, t->whole, s.rank, s.sizes, PyArray_STRIDES(t->whole),
                      c->job.reverse ? data : data + step);
    return t->rest;
}

/* As for a ufunc, several outputs take a tuple. */
static bool find_targets(scan_call *c, bool may_share, target targets[]) {
    int outputs = c->job.op->traits->outputs;
    PyObject *out = c->given->out;
    bool has_tuple = gives_tuple(c->job.op) && out != Py_None;
    if (has_tuple && (!PyTuple_Check(out) || PyTuple_Size(out) != outputs))
        return FAIL(PyExc_TypeError, "out must be a tuple of %d arrays", outputs);
    for (int k = 0; k < outputs; k++)
        if (!find_target(c, k, has_tuple ? PyTuple_GetItem(out, k) : out, may_share, &targets[k]))
            return false;
    return true;
}

/* Copies whatever the job could overwrite before it has read it. */
static bool keep_apart(scan_call *c, const target *t) {
    bool is_elementwise = !keeps_tracks(c->kernel->op->engine) && c->job.op->traits->outputs == 1;
    for (int k = 0; k < c->inputs; k++)
        if (!(c->input[k] = apart_from(c->held, t->rest, c->input[k], is_elementwise)))
            return false;
    PyArrayObject **arrays[] = {&c->mask, &c->reset, &c->offsets, &c->initial, &c->times};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++)
        if (*arrays[k] && !(*arrays[k] = apart_from(c->held, t->whole, *arrays[k], false)))
            return false;
    return true;
}

static bool attach_inputs(scan_call *c) {
    format wide = widest_of(c->job.type);
    for (int k = 0; k < c->inputs; k++) {
        operand *o = attach(&c->job.set, c->along, SLOT_X + k, c->input[k]);
        bool is_rounded = k < c->operands && (c->operands == 1 || PyArray_NDIM(c->input[k]));
        if (c->job.op->is_users)
            o->cast = widest_of(o->stored);
        else if (!choose_cast(o->stored, is_rounded ? c->job.type : wide, &o->cast))
            return false;
    }
    return true;
}

static bool attach_frame(scan_call *c) {
    scan_job *job = &c->job;
    if (c->mask)
        attach(&job->set, c->along, SLOT_MASK, c->mask);
    if (c->times)
        attach_along(&job->set, times_slot(job), c->times);
    if (c->initial)
        attach_across(&job->set, SLOT_INITIAL, c->initial)->cast =
            job->op->is_users ? FORMAT_I64 : widest_of(job->type);
    if (c->reset) {
        operand *flags = PyArray_NDIM(c->reset) == 1
                             ? attach_along(&job->set, SLOT_RESET, c->reset)
                             : attach(&job->set, c->along, SLOT_RESET, c->reset);
        flags->cast = FORMAT_BOOL;
    }
    if (c->codes) {
        PyArrayObject *dense =
            hold(c->held,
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

static bool make_job(scan_call *c, const target targets[]) {
    scan_job *job = &c->job;
    int outputs = job->op->traits->outputs;
    shape_lines(&job->set, &c->shape, c->along, times_slot(job) + job->by_time + outputs - 1);
    for (int k = 0; k < outputs; k++) {
        const target *t = &targets[k];
        if (is_shared(t) && !keep_apart(c, t))
            return false;
        operand *out = c->axis == FLATTENED
                           ? attach_along(&job->set, output_slot(job, k), t->rest)
                           : attach(&job->set, c->along, output_slot(job, k), t->rest);
        if (c->kernel->dtype)
            out->cast = result_format(job, k);
    }
    job->new_result = is_shared(targets) || job->is_total ? NULL : PyArray_BYTES(targets->whole);
    return attach_inputs(c) && attach_frame(c);
}

/* The flags lie as the first output does, which lets the engines write both alike. */
static PyArrayObject *attach_missing(scan_call *c) {
    shape s = c->shape;
    if (c->job.is_total)
        find_result_shape(c, &s);
    PyArrayObject *flags = new_like(c->held, largest_operand(c), &s, FORMAT_BOOL);
    if (flags)
        attach(&c->job.set, c->along, SLOT_MISSING, flags);
    return flags;
}

static bool has_none_missing(const scan_call *c, PyArrayObject *flags) {
    return !memchr(PyArray_DATA(flags), 1, PyArray_SIZE(flags)) ||
           FAIL(PyExc_ValueError, "%s has a %s with %s, and dtype %S cannot hold NaN",
                c->job.op->inputs[0].name,
                c->kernel->op->engine == ENGINE_WINDOW ? "window" : "result",
                c->kernel->op->engine == ENGINE_WINDOW ? "no values, or too few" : "too few values",
                result_type(c, 0));
}

static PyObject *deliver(scan_call *c, const target targets[]) {
    int outputs = c->job.op->traits->outputs;
    PyObject *values[MAX_OUTPUTS] = {0};
    for (int k = 0; k < outputs; k++) {
        const target *t = &targets[k];
        if (t->out && !is_shared(t) && PyArray_CopyInto(t->out, t->whole) < 0)
            return NULL;
        values[k] = (PyObject *)(t->out ? t->out : t->whole);
    }
    return gives_tuple(c->job.op) ? hold(c->held, new_tuple_of(values, outputs)) : values[0];
}

static bool run_call(scan_call *c, outcome *o) {
    scan_job *job = &c->job;
    const registered_op *op = c->kernel->op;
    bool checks_missing = may_lack_unseen(c),
         may_refuse = is_lag(c->kernel) && may_refuse_values(c);
    target targets[MAX_OUTPUTS];
    bool may_share = !checks_missing && !may_refuse && !job->is_total;
    if (!spread_nan_settings(c) || !find_targets(c, may_share, targets) || !make_job(c, targets))
        return false;
    if ((checks_missing || (c->is_nullable && (op->may_lack || job->is_total))) &&
        !(o->missing = attach_missing(c)))
        return false;
    job->is_stream = c->state;
    choose_kernels(job);
    if (c->state && !stage_push(c))
        return false;

    PyThreadState *released = release_gil_for(count_elements(&job->set));
    int faults = job->is_total ? run_totals(job) : run_scan(job);
    bool is_disordered = faults != OUT_OF_MEMORY && faults & FAULT_DISORDER;
    bool is_refused = may_refuse && faults != OUT_OF_MEMORY && faults & FAULT_OUT_OF_RANGE;
    /* A user's step gives no warnings. */
    bool is_quiet = is_disordered || is_refused || (job->op->is_users && faults != OUT_OF_MEMORY);
    const char *name =
        job->is_compensated && job->op->reduction ? job->op->reduction : job->op->name;
    return conclude(released, name, is_quiet ? 0 : faults) &&
           (!job->op->is_users || check_outcome(c)) && (!is_refused || refuse_values(c)) &&
           (!is_disordered || refuse_disorder(c)) &&
           (!checks_missing || has_none_missing(c, o->missing)) &&
           (o->values = deliver(c, targets));
}

PyObject *scan_values(scan_call *c) {
    outcome o = {0};
    return read_call(c, true) && run_call(c, &o) ? o.values : NULL;
}

PyObject *call_scan(holder *held, const kernel *k, const array_arguments *a) {
    scan_call c;
    c.held = held, c.kernel = k, c.given = a, c.is_nullable = false, c.state = NULL;
    return scan_values(&c);
}

PyObject *run_scan_call(scan_call *c) {
    outcome o = {0};
    if (!read_call(c, true) || !run_call(c, &o))
        return NULL;
    PyObject *missing = c->is_nullable && o.missing ? (PyObject *)o.missing : Py_None;
    return hold(c->held, PyTuple_Pack(2, o.values, missing));
}

PyObject *infer_scan_call(scan_call *c, bool checks_values) {
    shape s;
    int outputs = record_of(c->kernel->op)->traits->outputs;
    PyObject *types[MAX_OUTPUTS];
    if (!read_call(c, checks_values))
        return NULL;
    for (int k = 0; k < outputs; k++)
        types[k] = (PyObject *)result_type(c, k);
    find_result_shape(c, &s);
    return hold(c->held,
                Py_BuildValue("NO", new_tuple_of(types, outputs), shape_tuple(c->held, &s)));
}

static bool add_up(PyObject *facts, const char *name, ptrdiff_t value) {
    PyObject *before = PyDict_GetItemString(facts, name);
    PyObject *sum = PyLong_FromSsize_t(value + (before ? PyLong_AsSsize_t(before) : 0));
    bool is_added = sum && PyDict_SetItemString(facts, name, sum) == 0;
    Py_XDECREF(sum);
    return is_added;
}

PyObject *explain_scan_call(scan_call *c) {
    plan_report report = {0};
    outcome o = {0};
    if (!read_call(c, true))
        return NULL;
    c->job.report = &report;
    PyObject *facts = run_call(c, &o) ? hold(c->held, PyDict_New()) : NULL;
    for (int k = 0; facts && k < smaller(report.count, MAX_FACTS); k++)
        if (!add_up(facts, report.facts[k].name, report.facts[k].value))
            return NULL;
    return facts ? hold(c->held, Py_BuildValue("sO", c->job.engine->name, facts)) : NULL;
}
