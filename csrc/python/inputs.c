#include "python/inputs.h"

#include "python/faults.h"
#include "python/numbers.h"
#include "python/times.h"

int read_scan_axis(const scan_op *op, PyObject *axis, int rank) {
    if (axis != Py_None)
        return read_axis(axis, larger(rank, 1));
    if (rank <= 1 || op->flattens)
        return rank <= 1 ? 0 : FLATTENED;
    PyErr_Format(PyExc_ValueError, "%s needs an axis for operands of rank %d", op->name, rank);
    return -1;
}

static PyObject *input_value(const scan_call *c, int k) {
    return k ? PyTuple_GetItem(c->field[OWN], k - 1) : c->field[X];
}

static const char *input_name(const scan_call *c, int k) {
    return k ? c->job.op->arguments[k - 1].name : c->job.op->operand;
}

static bool read_count(scan_call *c, const argument *a, PyObject *value, word *count) {
    *count = INFINITY;
    if (value == Py_None && a->kind == ARGUMENT_CAPACITY)
        return true;
    PyObject *integer = read_integer(&c->held, value, a->name);
    if (!integer)
        return false;
    *count = PyNumber_AsSsize_t(integer, NULL);
    int least = a->kind == ARGUMENT_SIZE;
    return *count >= least ||
           FAIL(PyExc_ValueError, "%s must be at least %d, not %S", a->name, least, integer);
}

static bool read_real(const argument *a, PyObject *value, word *real) {
    *real = NAN;
    if (value == Py_None)
        return true;
    bool is_number = PyNumber_Check(value) && !PyBool_Check(value) &&
                     !PyArray_IsScalar(value, Timedelta) &&
                     !PyArray_IsScalar(value, ComplexFloating);
    if (!is_number || ((*real = PyFloat_AsDouble(value)) == -1 && PyErr_Occurred()))
        return FAIL(PyExc_TypeError, "%s must be a real number, not %R", a->name, value);
    return isfinite(*real) || FAIL(PyExc_ValueError, "%s must be finite, not %R", a->name, value);
}

static bool read_number(scan_call *c, const argument *a, PyObject *value, word *number) {
    const char *duration = c->job.op->duration;
    bool is_duration = duration && strcmp(a->name, duration) == 0;
    if (is_duration && c->field[TIMES] != Py_None)
        return read_duration(c, number);
    if (a->kind == ARGUMENT_FLAG)
        return (*number = PyObject_IsTrue(value)) >= 0;
    if (a->kind == ARGUMENT_REAL ? read_real(a, value, number) : read_count(c, a, value, number))
        return true;
    return is_duration && reword(&c->held, PyExc_TypeError, PyExc_TypeError, "without", "times");
}

/* Sorts the operation's own arguments into inputs and parameters. */
static bool read_arguments(scan_call *c) {
    c->operands = c->inputs = 1;
    for (int k = 0; k < MAX_ARGUMENTS && c->job.op->arguments[k].name; k++) {
        const argument *a = &c->job.op->arguments[k];
        PyObject *value = PyTuple_GetItem(c->field[OWN], k);
        if (!value)
            return false;
        c->job.parameters[k] = value != Py_None;
        switch (a->kind) {
        case ARGUMENT_OPERAND: c->operands++, c->inputs++; break;
        case ARGUMENT_SETTING: c->inputs++; break;
        default:
            if (!read_number(c, a, value, &c->job.parameters[k]))
                return false;
        }
    }
    return true;
}

bool read_operands(scan_call *c) {
    if (!read_arguments(c))
        return false;
    c->goes_through_numpy = c->dtype && format_of(c->dtype) == NO_FORMAT;
    for (int k = 0; k < c->operands; k++) {
        PyObject *value = input_value(c, k);
        /* Beside another operand a scalar is used at float64, so it need not fit an integer type.
         */
        if (c->operands > 1 && PyLong_CheckExact(value) &&
            !(value = hold(&c->held, PyNumber_Float(value))))
            return FAIL(PyExc_ValueError, "%s is an integer too large for float64",
                        input_name(c, k));
        if (!(c->input[k] = read_array(&c->held, value, input_name(c, k))))
            return false;
        c->goes_through_numpy |= array_format(c->input[k]) == NO_FORMAT;
    }
    return true;
}

static bool find_shape(scan_call *c) {
    PyArrayObject *x = c->input[0];
    copy_shape(&c->shape, x);
    for (int k = 1; k < c->operands; k++) {
        PyArrayObject *other = c->input[k];
        const char *names[] = {input_name(c, k), input_name(c, 0)};
        int ranks[] = {PyArray_NDIM(other), PyArray_NDIM(x)};
        const char *lesser = names[ranks[1] < ranks[0]];
        if (ranks[0] && ranks[1] && ranks[0] != ranks[1] && !c->job.op->is_paired)
            return FAIL(
                PyExc_ValueError,
                "%s and %s must each be a scalar or have the result's rank, but have shapes "
                "%S and %S; say which axis %s runs along, as in %s[:, None] or %s[None, :]",
                names[0], names[1], tuple_of_sizes(&c->held, other), tuple_of_sizes(&c->held, x),
                lesser, lesser, lesser);
        if (!broadcast_with(&c->shape, other))
            return FAIL(PyExc_ValueError,
                        "%s and %s do not broadcast together: their shapes are %S and %S", names[0],
                        names[1], tuple_of_sizes(&c->held, other), tuple_of_sizes(&c->held, x));
    }
    if (!c->shape.rank)
        c->shape.sizes[c->shape.rank++] = 1;
    if ((c->axis = read_scan_axis(c->job.op, c->field[AXIS], c->shape.rank)) < 0)
        return false;
    c->along = c->axis == FLATTENED ? ALL_AXES : UINT64_C(1) << c->axis;
    c->length = c->axis == FLATTENED ? PyArray_SIZE(x) : c->shape.sizes[c->axis];
    drop_axes(&c->section, &c->shape, c->along);
    return true;
}

/* Reads the settings as they were given. A scalar is signed by its value, an array by its type. */
static bool read_setting_types(scan_call *c, setting_types *types) {
    for (int k = c->operands; k < c->inputs; k++) {
        PyObject *value = input_value(c, k);
        const char *name = input_name(c, k);
        PyArrayObject *array = c->input[k] = NULL;
        if (value == Py_None)
            continue;
        if (!(array = c->input[k] = read_array(&c->held, value, name)))
            return false;
        if (PyArray_ISCOMPLEX(array) || PyArray_ISDATETIME(array))
            return FAIL(PyExc_TypeError, "%s must be real, not %S", name, PyArray_DESCR(array));
        if (PyArray_NDIM(array) &&
            (PyArray_NDIM(array) != c->shape.rank || !array_broadcasts_to(array, &c->shape)))
            return FAIL(PyExc_ValueError,
                        "%s must be a scalar, or have the input's rank and broadcast to its shape "
                        "%S; it has shape %S",
                        name, shape_tuple(&c->held, &c->shape), tuple_of_sizes(&c->held, array));
        types->any_floating |= PyArray_ISFLOAT(array) || array_format(array) == FORMAT_BF16;
        if (PyArray_ISSIGNED(array)) {
            bool is_scalar = !PyArray_NDIM(array) && !PyArray_Check(value);
            if (is_scalar && !(array = cast_array(&c->held, array, FORMAT_I64)))
                return false;
            types->any_signed |= !is_scalar || *(int64_t *)PyArray_DATA(array) < 0;
        }
    }
    return true;
}

/* A scalar beside other operands has no say in the type, but that it may be complex. */
static bool is_scalar_operand(const scan_call *c, int k) {
    return c->operands > 1 && !PyArray_NDIM(c->input[k]);
}

static bool find_types_of_call(scan_call *c, setting_types settings) {
    const scan_op *op = c->job.op;
    format common = c->given = NO_FORMAT;
    for (int k = 0; k < c->operands; k++) {
        format own = array_format(c->input[k]);
        if (is_scalar_operand(c, k))
            continue;
        if (c->given == NO_FORMAT)
            common = c->given = own;
        else if ((common = promote(common, own)) == NO_FORMAT)
            return false;
    }
    format type = c->dtype ? format_of(c->dtype)
                           : op->element_type(common == NO_FORMAT ? FORMAT_F64 : common, settings);
    for (int k = 0; k < c->operands; k++) {
        if (!is_scalar_operand(c, k) || !PyArray_ISCOMPLEX(c->input[k]) ||
            domain_of(type) == COMPLEX)
            continue;
        if (c->dtype)
            return FAIL(PyExc_TypeError, "%s is a complex scalar, so dtype cannot be %S",
                        input_name(c, k), c->dtype);
        type = type == FORMAT_F64 ? FORMAT_C128 : FORMAT_C64;
    }
    c->job.type = type;
    c->job.result = op->gives_int64 ? FORMAT_I64 : type;
    if (c->given == NO_FORMAT)
        c->given = type;
    if (!check_element_type(op, type_of(type), c->dtype ? "dtype" : op->operand))
        return false;
    return c->job.nan != NAN_KEEP || !is_integer(type) || is_integer(c->given) ||
           FAIL(PyExc_ValueError, "nan='keep' needs a result that can hold NaN, but dtype is %S",
                type_of(type));
}

/* Gives every input an array, and the scalars among them the accumulator's type. */
static bool settle_inputs(scan_call *c, bool checks_settings) {
    if (c->inputs == 1)
        return true;
    format wide = widest_of(c->job.type);
    for (int k = 0; k < c->inputs; k++) {
        PyArrayObject **input = &c->input[k];
        if (!*input) {
            if (!(*input = new_like(&c->held, NULL, &(shape){0}, wide)))
                return false;
            *(word *)PyArray_DATA(*input) = c->job.op->arguments[k - 1].if_none(wide);
        } else if (k >= c->operands) {
            *input =
                read_numbers(&c->held, input_value(c, k), *input, c->job.type, input_name(c, k));
        }
        if (*input && !PyArray_NDIM(*input) && (k || c->operands > 1))
            *input = cast_array(&c->held, *input, wide);
        if (!*input)
            return false;
    }
    return !checks_settings ||
           check_settings(c->job.op, c->input + c->operands, c->inputs - c->operands, wide);
}

bool check_foreign_type(const scan_call *c) {
    const scan_op *op = c->job.op;
    PyArray_Descr *given = PyArray_DESCR(c->input[0]);
    if (c->dtype)
        return check_element_type(op, c->dtype, "dtype");
    return !PyDataType_ISCOMPLEX(given) || check_element_type(op, given, op->operand);
}

bool read_inputs(scan_call *c, bool checks_settings) {
    setting_types settings = {0};
    return find_shape(c) && read_setting_types(c, &settings) && find_types_of_call(c, settings) &&
           settle_inputs(c, checks_settings);
}
