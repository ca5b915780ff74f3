#include "python/request.h"

#include "python/inputs.h"
#include "python/numbers.h"
#include "python/operations.h"
#include "python/segments.h"
#include "python/times.h"

enum { POLICIES = 3 };
static const char *const policy_names[POLICIES] = {
    [NAN_PROPAGATE] = "propagate", [NAN_SKIP] = "skip", [NAN_KEEP] = "keep"};

INLINE bool read_flag(PyObject *value, bool *flag) {
    int truth = value == Py_False ? 0 : PyObject_IsTrue(value);
    *flag = truth;
    return truth >= 0;
}

static bool read_nan_policy(PyObject *value, nan_policy *policy) {
    /* The default comes as this very object. */
    static PyObject *_Atomic interned;
    PyObject *propagate = interned;
    if (!propagate)
        interned = propagate = PyUnicode_InternFromString(policy_names[NAN_PROPAGATE]);
    if (!propagate)
        return false;
    *policy = NAN_PROPAGATE;
    if (value == propagate)
        return true;
    for (int k = 0; PyUnicode_Check(value) && k < POLICIES; k++)
        if (PyUnicode_CompareWithASCIIString(value, policy_names[ *policy = k]) == 0)
            return true;
    return FAIL(PyExc_ValueError, "nan must be 'propagate', 'skip' or 'keep', not %R", value);
}

static bool read_options(scan_call *c) {
    scan_job *job = &c->job;
    if (!read_flag(c->field[EXCLUSIVE], &job->exclusive) ||
        !read_flag(c->field[REVERSE], &job->reverse) ||
        !read_flag(c->field[INCLUDE_INITIAL], &c->include_initial) ||
        !read_nan_policy(c->field[NAN_POLICY], &job->nan))
        return false;
    job->is_datetime = c->field[IS_TIME] == Py_True && job->op->times.kinds;
    if (job->op->always_skips)
        job->nan = NAN_SKIP;
    bool has_reset = c->field[RESET] != Py_None, has_offsets = c->field[OFFSETS] != Py_None;
    if (c->include_initial && (job->exclusive || has_reset || has_offsets))
        return FAIL(PyExc_ValueError, "include_initial cannot be used with %s",
                    job->exclusive ? "exclusive"
                    : has_reset    ? "reset"
                                   : "offsets");
    if (c->field[BY] != Py_None && (has_offsets || c->include_initial))
        return FAIL(PyExc_ValueError, "by cannot be used with %s",
                    has_offsets ? "offsets" : "include_initial");
    if (has_offsets && (has_reset || c->field[INITIAL] != Py_None))
        return FAIL(PyExc_ValueError, "offsets cannot be used with %s",
                    has_reset ? "reset" : "initial");
    return read_dtype(&c->held, c->field[DTYPE], &c->dtype);
}

static bool read_initial(scan_call *c) {
    PyObject *value = c->field[INITIAL];
    PyArrayObject *given = read_array(&c->held, value, "initial");
    if (!given || !(c->initial = read_numbers(&c->held, value, given, c->job.type, "initial")))
        return false;
    return array_broadcasts_to(c->initial, &c->section) ||
           FAIL(PyExc_ValueError,
                "initial has shape %S, which does not broadcast to %S, the input's shape without "
                "the axis",
                tuple_of_sizes(&c->held, c->initial), shape_tuple(&c->held, &c->section));
}

/* These come from the package's adapters, not from users. */
INLINE bool read_flag_array(scan_call *c, PyObject *value, bool is_written, PyArrayObject **flags) {
    *flags = value == Py_None ? NULL : (PyArrayObject *)value;
    return !*flags ||
           (PyArray_Check(value) && PyArray_ISBOOL(*flags) &&
            array_broadcasts_to(*flags, &c->shape) &&
            (!is_written || PyArray_ISWRITEABLE(*flags))) ||
           FAIL(PyExc_ValueError, "a mask does not fit the input");
}

/* The package has numbered the keys. */
static bool read_codes(scan_call *c) {
    PyArrayObject *codes = c->codes = (PyArrayObject *)c->field[BY];
    if (c->axis == FLATTENED)
        return FAIL(PyExc_ValueError, "by needs an axis for an input of rank %d", c->shape.rank);
    c->job.groups = PyLong_AsSsize_t(c->field[GROUPS]);
    if (!PyArray_Check(c->field[BY]) || PyArray_NDIM(codes) != 1 || !PyArray_ISSIGNED(codes) ||
        c->job.groups < (PyArray_SIZE(codes) > 0) || c->job.groups > PyArray_SIZE(codes))
        return FAIL(PyExc_ValueError, "by has no valid codes");
    return PyArray_SIZE(codes) == c->length ||
           FAIL(PyExc_ValueError, "by has length %zd, but the axis has length %zd",
                PyArray_SIZE(codes), c->length);
}

static bool read_frame(scan_call *c) {
    c->initial = c->reset = c->offsets = c->codes = c->times = NULL;
    return (c->field[BY] == Py_None || read_codes(c)) &&
           (c->field[TIMES] == Py_None || read_times(c)) &&
           (c->field[RESET] == Py_None ||
            (c->reset = read_reset(&c->held, c->field[RESET], &c->shape, c->length))) &&
           (c->field[OFFSETS] == Py_None ||
            (c->offsets = read_offsets(&c->held, c->field[OFFSETS], c->length))) &&
           (c->field[INITIAL] == Py_None || read_initial(c)) &&
           read_flag_array(c, c->field[MASK], false, &c->mask) &&
           read_flag_array(c, c->field[LACKING], true, &c->lacking) &&
           read_flag_array(c, c->field[MARKS], true, &c->marks);
}

static bool settle_parameters(scan_call *c) {
    c->job.can_lack = c->lacking;
    const char *objection = c->job.op->settle ? c->job.op->settle(&c->job) : NULL;
    return !objection || FAIL(PyExc_ValueError, "%s", objection);
}

/* Field by field, since GCC's way to clear a struct is slow to start. */
static void clear_job(scan_job *job) {
    job->kernels = NULL;
    job->start = NULL;
    job->offsets = NULL;
    job->codes = NULL;
    job->times.slot = SLOT_OUT;
    job->position = 0;
    job->earlier_state = NULL;
    job->report = NULL;
    memset(job->parameters, 0, sizeof job->parameters);
}

static bool needs_gate(const scan_call *c) {
    const argument *own = c->job.op->arguments;
    for (int k = 0; k < MAX_ARGUMENTS && own[k].name && own[k].kind <= ARGUMENT_SETTING; k++)
        if (k < PyTuple_Size(c->field[OWN]) && !is_plain(PyTuple_GetItem(c->field[OWN], k)))
            return true;
    return (c->field[BY] != Py_None && c->field[GROUPS] == Py_None) ||
           (c->field[TIMES] != Py_None && c->field[DURATION] == Py_None) ||
           !is_plain(c->field[X]) || !is_plain(c->field[INITIAL]) || !is_plain(c->field[RESET]) ||
           !is_plain(c->field[OFFSETS]);
}

bool read_call(scan_call *c, PyObject *const *args, Py_ssize_t count, bool checks_settings) {
    c->held.count = 0;
    clear_job(&c->job);
    take_fields(c->field, FIELDS, args, count);
    if (!(c->job.op = find_operation(c->field[FUNCTION])))
        return false;
    if ((c->goes_through_numpy = needs_gate(c)))
        return true;
    if (!read_options(c) || !read_operands(c))
        return false;
    return c->goes_through_numpy
               ? check_foreign_type(c)
               : read_inputs(c, checks_settings) && read_frame(c) && settle_parameters(c);
}
