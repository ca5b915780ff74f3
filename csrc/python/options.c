#include "python/options.h"

#include "python/arrays.h"
#include "python/faults.h"

PyTypeObject *kernel_class;

INLINE bool read_flag(PyObject *value, bool *flag) {
    int truth = !value || value == Py_False ? 0 : PyObject_IsTrue(value);
    *flag = truth;
    return truth >= 0;
}

const char *const nan_policy_names[] = {
    [NAN_PROPAGATE] = "propagate", [NAN_SKIP] = "skip", [NAN_KEEP] = "keep"};

static bool read_nan_policy(PyObject *value, nan_policy *policy) {
    *policy = NAN_PROPAGATE;
    if (!value || value == propagate)
        return true;
    for (; PyUnicode_Check(value) && *policy <= NAN_KEEP; ++*policy)
        if (PyUnicode_CompareWithASCIIString(value, nan_policy_names[*policy]) == 0)
            return true;
    return FAIL(PyExc_ValueError, "nan must be 'propagate', 'skip' or 'keep', not %R", value);
}

static bool read_count(holder *held, const scan_parameter *p, PyObject *value, word *count) {
    *count = INFINITY;
    if (value == Py_None && p->kind == PARAMETER_CAPACITY)
        return true;
    PyObject *integer = read_integer(held, value, p->name);
    if (!integer)
        return false;
    *count = PyNumber_AsSsize_t(integer, NULL);
    int least = p->kind == PARAMETER_SIZE;
    return *count >= least || p->kind == PARAMETER_INTEGER ||
           FAIL(PyExc_ValueError, "%s must be at least %d, not %S", p->name, least, integer);
}

static bool read_real(const scan_parameter *p, PyObject *value, word *real) {
    *real = NAN;
    if (value == Py_None)
        return true;
    bool is_number = PyNumber_Check(value) && !PyBool_Check(value) &&
                     !PyArray_IsScalar(value, Timedelta) &&
                     !PyArray_IsScalar(value, ComplexFloating);
    if (!is_number || ((*real = PyFloat_AsDouble(value)) == -1 && PyErr_Occurred()))
        return FAIL(PyExc_TypeError, "%s must be a real number, not %R", p->name, value);
    return isfinite(*real) || FAIL(PyExc_ValueError, "%s must be finite, not %R", p->name, value);
}

static bool read_choice(const scan_parameter *p, PyObject *value, word *number) {
    int first = !*p->choices[0];
    *number = 0;
    if (first && value == Py_None)
        return true;
    for (int k = first; PyUnicode_Check(value) && p->choices[k]; k++)
        if (PyUnicode_CompareWithASCIIString(value, p->choices[k]) == 0)
            return *number = k, true;
    char list[100] = "";
    for (int k = first; p->choices[k]; k++)
        snprintf(list + strlen(list), sizeof list - strlen(list), "%s'%s'",
                 k == first          ? ""
                 : p->choices[k + 1] ? ", "
                                     : " or ",
                 p->choices[k]);
    return FAIL(PyExc_ValueError, "%s must be %s, not %R", p->name, list, value);
}

static bool read_series(holder *held, kernel *k, const char *name, PyObject *value, word *address) {
    *address = 0;
    if (value == Py_None)
        return true;
    PyArrayObject *array = read_array(held, value, name);
    if (!array)
        return false;
    format f = format_of(PyArray_DESCR(array));
    bool is_real = PyArray_ISFLOAT(array) || (f != NO_FORMAT && domain_of(f) != COMPLEX);
    if (PyArray_NDIM(array) != 1 || !is_real)
        return FAIL(PyExc_ValueError,
                    "%s must be a 1-D array of integers or floats, but has shape %S and type %S",
                    name, tuple_of_sizes(held, array), PyArray_DESCR(array));
    int flags =
        NPY_ARRAY_IN_ARRAY | NPY_ARRAY_ENSURECOPY | NPY_ARRAY_ENSUREARRAY | NPY_ARRAY_FORCECAST;
    if (!(array = hold(held, PyArray_FromArray(array, PyArray_DescrFromType(NPY_DOUBLE), flags))))
        return false;
    PyArray_CLEARFLAGS(array, NPY_ARRAY_WRITEABLE);
    const word *numbers = PyArray_DATA(array);
    k->series = (PyObject *)array, k->options.series_length = PyArray_SIZE(array);
    for (ptrdiff_t i = 0; i < PyArray_SIZE(array); i++)
        if (!isfinite(numbers[i]))
            return FAIL(PyExc_ValueError, "%s must be finite, but item %zd is not", name, i);
    *address = word_of((intptr_t)numbers);
    return true;
}

static bool read_parameter(holder *held, kernel *k, int place, PyObject *value) {
    const scan_parameter *p = &record_of(k->op)->parameters[place];
    word *number = &k->options.parameters[place];
    bool is_duration = place == k->op->duration;
    /* A duration is a number only in the unit of the times, so it comes with those. */
    if (is_duration && k->options.by_time) {
        *number = 1;
        return value != Py_None || FAIL(PyExc_ValueError, "times needs %s, as a duration", p->name);
    }
    if (p->kind == PARAMETER_ELEMENT)
        return k->element = value, true;
    if (p->kind == PARAMETER_FLAG)
        return (*number = PyObject_IsTrue(value)) >= 0;
    if (p->kind == PARAMETER_CHOICE)
        return read_choice(p, value, number);
    if (p->kind == PARAMETER_SERIES)
        return read_series(held, k, p->name, value, number);
    if (p->kind == PARAMETER_REAL ? read_real(p, value, number)
                                  : read_count(held, p, value, number))
        return true;
    return is_duration && reword(held, PyExc_TypeError, PyExc_TypeError, "without", "times");
}

static bool check_common_options(const kernel *k) {
    const scan_op *op = record_of(k->op);
    const scan_options *o = &k->options;
    unsigned lacked = ~op->traits->options;
    const char *refused = k->dtype && lacked & TAKES_DTYPE                ? "dtype"
                          : o->exclusive && lacked & TAKES_EXCLUSIVE      ? "exclusive"
                          : o->include_initial && lacked & TAKES_INITIAL  ? "include_initial"
                          : o->nan != NAN_PROPAGATE && lacked & TAKES_NAN ? "nan"
                          : o->reverse && k->op->engine == ENGINE_LAG     ? "reverse"
                          : o->by_time && !op->duration                   ? "times"
                                                                          : NULL;
    if (refused)
        return FAIL(PyExc_TypeError, "%s has no option '%s'", op->name, refused);
    if (o->is_total && (k->op->engine > ENGINE_STEP || o->exclusive || o->include_initial))
        return FAIL(PyExc_TypeError, "%s has no total",
                    o->exclusive         ? "an exclusive scan"
                    : o->include_initial ? "include_initial"
                                         : op->name);
    if (o->include_initial && o->exclusive)
        return FAIL(PyExc_ValueError, "include_initial cannot be used with exclusive");
    return !k->dtype ||
           (check_numeric(k->dtype, "dtype") && check_element_type(op, k->dtype, "dtype"));
}

bool read_kernel(holder *held, kernel *k, const registered_op *op, PyObject *const given[]) {
    const scan_op *record = record_of(k->op = op);
    scan_options *o = &k->options;
    *o = (scan_options){0};
    k->series = Py_None;
    k->element = NULL;
    if (!read_flag(given[EXCLUSIVE], &o->exclusive) || !read_flag(given[REVERSE], &o->reverse) ||
        !read_flag(given[INCLUDE_INITIAL], &o->include_initial) ||
        !read_flag(given[BY_TIME], &o->by_time) || !read_flag(given[TOTAL], &o->is_total) ||
        !read_flag(given[COMPENSATED], &o->is_compensated) ||
        !read_nan_policy(given[NAN_POLICY], &o->nan) ||
        !read_dtype(held, given[DTYPE] ? given[DTYPE] : Py_None, &k->dtype) ||
        !check_common_options(k))
        return false;
    if (always_skips(record->traits) || (o->is_total && o->nan == NAN_KEEP))
        o->nan = NAN_SKIP;
    for (int place = 0; place < op->parameters; place++) {
        PyObject *value = given[COMMON_OPTIONS + place];
        if (!read_parameter(held, k, place, value ? value : Py_None))
            return false;
    }
    const char *objection = record->settle ? record->settle(o) : NULL;
    if (objection)
        return FAIL(PyExc_ValueError, "%s", objection);
    return !o->why_floating || !k->dtype ||
           !(PyDataType_ISINTEGER(k->dtype) || PyDataType_ISBOOL(k->dtype)) ||
           FAIL(PyExc_TypeError, "dtype cannot be %S, since %s", k->dtype, o->why_floating);
}

/* Scalars aside. */
static bool have_one_rank(PyObject *const operands[], int count) {
    for (int k = 0, rank = 0; k < count; k++) {
        int own = PyArray_CheckExact(operands[k]) ? PyArray_NDIM((PyArrayObject *)operands[k]) : 0;
        if (own && rank && own != rank)
            return false;
        rank = larger(rank, own);
    }
    return true;
}

bool accepts(const registered_op *op, const array_arguments *a) {
    const op_traits *t = record_of(op)->traits;
    if (!are_native(a, operands_of(t), inputs_of(t)) || record_of(op)->has_sequel)
        return false;
    /* The package finds the gaps among any numbers that a count has no kernels for. */
    if (record_of(op)->algebra == ALGEBRA_COUNT && !(t->formats & COMPLEXES) &&
        !(PyArray_Check(a->input[0]) && !PyArray_ISCOMPLEX((PyArrayObject *)a->input[0])))
        return false;
    /* The core would broadcast as NumPy does. The package lays a 1-D operand along the axis. */
    if (record_of(op)->mixes_ranks && !have_one_rank(a->input, operands_of(t)))
        return false;
    /* The core would copy all of an input that a window overwrites. The package copies slabs. */
    return op->engine != ENGINE_WINDOW || a->out == Py_None || !PyArray_Check(a->input[0]) ||
           PyArray_DATA((PyArrayObject *)a->out) != PyArray_DATA((PyArrayObject *)a->input[0]);
}

int find_option(const registered_op *op, PyObject *name) {
    for (int place = 0; place < COMMON_OPTIONS; place++)
        if (name == option_names[place])
            return place;
    for (int k = 0; PyUnicode_Check(name) && k < op->parameters; k++)
        if (PyUnicode_CompareWithASCIIString(name, record_of(op)->parameters[k].name) == 0)
            return COMMON_OPTIONS + k;
    for (int place = 0; PyUnicode_Check(name) && place < COMMON_OPTIONS; place++)
        if (PyUnicode_Compare(name, option_names[place]) == 0)
            return place;
    PyErr_Format(PyExc_TypeError, "%s has no option %R", record_of(op)->name, name);
    return -1;
}

PyObject *plain_option(holder *held, const kernel *k, int place, PyObject *value) {
    if (place == DTYPE)
        return k->dtype ? (PyObject *)k->dtype : Py_None;
    const scan_parameter *p =
        place < COMMON_OPTIONS ? NULL : &record_of(k->op)->parameters[place - COMMON_OPTIONS];
    /* A float could round a duration. */
    bool is_duration = p && place == COMMON_OPTIONS + k->op->duration;
    if (place == NAN_POLICY || (is_duration && (k->options.by_time || p->kind == PARAMETER_REAL)))
        return value;
    if (p && p->kind == PARAMETER_ELEMENT)
        return value;
    if (!p || p->kind == PARAMETER_FLAG)
        return PyObject_IsTrue(value) > 0 ? Py_True : Py_False;
    if (p->kind == PARAMETER_SERIES)
        return k->series;
    if (p->kind == PARAMETER_CHOICE && value != Py_None)
        return hold(held, PyUnicode_FromObject(value));
    return value == Py_None            ? value
           : p->kind == PARAMETER_REAL ? hold(held, PyNumber_Float(value))
                                       : read_integer(held, value, p->name);
}
