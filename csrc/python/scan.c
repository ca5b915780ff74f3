/* The scans' entry points. _core.pyi lists their arguments. */
#include "python/scan.h"

#include "scan/plan.h"

const char *const scan_names[SCANS] = {
    [SCAN_SUM] = "cumsum",
    [SCAN_PRODUCT] = "cumprod",
    [SCAN_MAX] = "cummax",
    [SCAN_MIN] = "cummin",
    [SCAN_ARGMAX] = "cumargmax",
    [SCAN_ARGMIN] = "cumargmin",
    [SCAN_LOGSUMEXP] = "logcumsumexp",
    [SCAN_LINREC] = "linrec",
};

static bool parse_scan(PyObject *number, PyObject *dtype, scan_kind *kind, format *type) {
    long found = PyLong_AsLong(number);
    *kind = found;
    if (found < 0 || found >= SCANS || !scan_names[found])
        return refuse("an unknown scan");
    return parse_format(dtype, type) &&
           (kernels_for(*kind, *type) || refuse("the wrong type for this scan"));
}

bool begin_scan(scan_job *job, uint64_t along, PyObject *kind, PyObject *dtype, PyObject *out) {
    memset(job, 0, offsetof(scan_job, set));
    if (!PyArray_Check(out))
        return refuse("no array for the result");
    shape_lines(&job->set, PyArray_NDIM((PyArrayObject *)out), PyArray_DIMS((PyArrayObject *)out),
                along);
    return parse_scan(kind, dtype, &job->kind, &job->type);
}

/* An axis of None means all of them. */
static uint64_t axis_bits(PyObject *axis) {
    return axis == Py_None ? ALL_AXES : UINT64_C(1) << (PyLong_AsLong(axis) & (MAX_RANK - 1));
}

bool perform_scan(scan_job *job) {
    const operand *arrays = job->set.arrays;
    if (!arrays[SLOT_X].data || (job->kind == SCAN_LINREC) != (arrays[SLOT_GATE].data != NULL))
        return refuse("the wrong operands for this scan");
    const char *name = scan_names[job->kind];
    ptrdiff_t elements = space_size(&job->set.along) * space_size(&job->set.across);
    PyThreadState *released = release_gil_for(elements);
    return conclude(released, name, elements ? run_scan(job) : 0);
}

static bool attach_offsets(scan_job *job, PyObject *object) {
    if (object == Py_None)
        return true;
    PyArrayObject *array = (PyArrayObject *)object;
    if (!PyArray_Check(object) || PyArray_TYPE(array) != NPY_INTP || !PyArray_ISCARRAY_RO(array))
        return refuse("offsets that are not contiguous intp");
    job->offsets = PyArray_DATA(array);
    job->offset_count = PyArray_SIZE(array);
    return true;
}

/* A state is a C-contiguous float64 array: the cursor's planes, each with a word for every line. */
static bool attach_state(scan_job *job, slot s, PyObject *state) {
    if (state == Py_None)
        return true;
    PyArrayObject *array = (PyArrayObject *)state;
    ptrdiff_t lines = space_size(&job->set.across);
    if (!PyArray_Check(state) || PyArray_TYPE(array) != NPY_DOUBLE || !PyArray_ISCARRAY(array) ||
        PyArray_SIZE(array) != lines * cursor_planes(kernels_for(job->kind, job->type)))
        return refuse("a stream's state of the wrong size");
    job->set.arrays[s] = (operand){PyArray_BYTES(array), FORMAT_F64, FORMAT_F64, false};
    job->state_pitch = sizeof(word);
    for (int d = job->set.across.rank - 1; d >= 0; d--) {
        job->set.across.dims[d].stride[s] = job->state_pitch;
        job->state_pitch *= job->set.across.dims[d].size;
    }
    return true;
}

static bool parse_job(scan_job *job, PyObject *args) {
    PyObject *kind, *dtype, *axis, *out, *out_cast, *x, *x_cast, *gate, *gate_cast, *mask, *reset,
        *offsets, *initial, *state_in, *state_out;
    int exclusive, reverse, nan, out_is_new;
    Py_ssize_t position;
    uint64_t along;
    if (!PyArg_ParseTuple(args, "OOO(OOp)(OO)(OO)ppiOOOO(nOO)", &kind, &dtype, &axis, &out,
                          &out_cast, &out_is_new, &x, &x_cast, &gate, &gate_cast, &exclusive,
                          &reverse, &nan, &mask, &reset, &offsets, &initial, &position, &state_in,
                          &state_out) ||
        !begin_scan(job, along = axis_bits(axis), kind, dtype, out))
        return false;
    job->exclusive = exclusive, job->reverse = reverse, job->nan = nan;
    job->out_is_new = out_is_new, job->position = position;
    line_set *set = &job->set;
    if (!(attach(set, along, SLOT_OUT, out, out_cast) && attach(set, along, SLOT_X, x, x_cast) &&
          attach(set, along, SLOT_GATE, gate, gate_cast) &&
          attach(set, along, SLOT_MASK, mask, Py_None) &&
          attach(set, along, SLOT_RESET, reset, Py_None) &&
          attach(set, along, SLOT_INITIAL, initial, Py_None) && attach_offsets(job, offsets) &&
          attach_state(job, SLOT_STATE_IN, state_in) &&
          attach_state(job, SLOT_STATE_OUT, state_out)))
        return false;
    set->arrays[SLOT_RESET].cast = FORMAT_BOOL;
    return true;
}

PyObject *py_scan(PyObject *Py_UNUSED(module), PyObject *args) {
    scan_job job;
    return parse_job(&job, args) && perform_scan(&job) ? Py_NewRef(Py_None) : NULL;
}

PyObject *py_plan_scan(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *kind, *axis;
    PyArrayObject *x, *out;
    scan_job job;
    uint64_t along;
    if (!PyArg_ParseTuple(args, "OOO!O!", &kind, &axis, &PyArray_Type, &x, &PyArray_Type, &out) ||
        !begin_scan(&job, along = axis_bits(axis), kind, (PyObject *)PyArray_DESCR(out),
                    (PyObject *)out) ||
        !attach(&job.set, along, SLOT_OUT, (PyObject *)out, Py_None) ||
        !attach(&job.set, along, SLOT_X, (PyObject *)x, Py_None) ||
        !(PyArray_SIZE(out) || refuse("nothing to plan")))
        return NULL;
    simplify_lines(&job.set);
    scan_plan plan = plan_scan(&job);
    return Py_BuildValue("{sNsNsnsnsi}", "by_rows", PyBool_FromLong(plan.bundling.by_rows),
                         "chained", PyBool_FromLong(plan.chained), "lines", plan.bundling.lines,
                         "bundles", plan.bundles, "team", plan.team);
}

PyObject *py_cursor_planes(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *number, *dtype;
    scan_kind kind;
    format type;
    if (!PyArg_ParseTuple(args, "OO", &number, &dtype) || !parse_scan(number, dtype, &kind, &type))
        return NULL;
    return PyLong_FromLong(cursor_planes(kernels_for(kind, type)));
}
