#include "python/inputs.h"

#include "python/numbers.h"
#include "python/state/state.h"
#include "python/users.h"

int read_scan_axis(const registered_op *op, PyObject *axis, int rank) {
    if (axis != Py_None)
        return read_axis(axis, larger(rank, 1));
    if (rank <= 1 || flattens(op))
        return rank <= 1 ? 0 : FLATTENED;
    PyErr_Format(PyExc_ValueError, "%s needs an axis for operands of rank %d", record_of(op)->name,
                 rank);
    return -1;
}

static const char *input_name(const scan_call *c, int k) { return c->job.op->inputs[k].name; }

static bool takes_datetimes(const scan_call *c, PyArray_Descr *type) {
    const char *kinds = c->job.op->datetimes.kinds;
    return PyDataType_ISDATETIME(type) && kinds && strchr(kinds, type->kind) && c->inputs == 1 &&
           !c->kernel->dtype;
}

static bool read_operands(scan_call *c) {
    for (int k = 0; k < c->operands; k++) {
        PyObject *value = c->given->input[k];
        /* Beside another operand a scalar is used at float64, so no integer type need hold it. */
        if (c->operands > 1 && !c->job.op->is_users && PyLong_CheckExact(value) &&
            !(value = hold(c->held, PyNumber_Float(value))))
            return FAIL(PyExc_ValueError, "%s is an integer too large for float64",
                        input_name(c, k));
        if (!(c->input[k] = read_array(c->held, value, input_name(c, k))))
            return false;
        PyArray_Descr *type = PyArray_DESCR(c->input[k]);
        if (format_of(type) == NO_FORMAT && !(c->job.is_datetime = takes_datetimes(c, type)))
            return check_numeric(type, input_name(c, k)) &&
                   refuse_type(c->job.op, type, input_name(c, k));
    }
    PyArray_Descr *dtype = c->kernel->dtype;
    return !dtype || format_of(dtype) != NO_FORMAT || refuse_type(c->job.op, dtype, "dtype");
}

static bool find_shape(scan_call *c) {
    int first = 0; /* that is no scalar */
    while (first < c->operands - 1 && !PyArray_NDIM(c->input[first]))
        first++;
    PyArrayObject *x = c->input[first];
    copy_shape(&c->shape, x);
    for (int k = first + 1; k < c->operands; k++) {
        PyArrayObject *other = c->input[k];
        const char *names[] = {input_name(c, k), input_name(c, first)};
        int ranks[] = {PyArray_NDIM(other), PyArray_NDIM(x)};
        const char *lesser = names[ranks[1] < ranks[0]];
        if (ranks[0] && ranks[1] && ranks[0] != ranks[1] && !c->job.op->mixes_ranks)
            return FAIL(
                PyExc_ValueError,
                "%s and %s must each be a scalar or have the result's rank, but have shapes "
                "%S and %S; say which axis %s runs along, as in %s[:, None] or %s[None, :]",
                names[0], names[1], tuple_of_sizes(c->held, other), tuple_of_sizes(c->held, x),
                lesser, lesser, lesser);
        if (!broadcast_with(&c->shape, other))
            return FAIL(PyExc_ValueError,
                        "%s and %s do not broadcast together: their shapes are %S and %S", names[0],
                        names[1], tuple_of_sizes(c->held, other), tuple_of_sizes(c->held, x));
    }
    if (!c->shape.rank)
        c->shape.sizes[c->shape.rank++] = 1;
    if ((c->axis = read_scan_axis(c->kernel->op, c->given->frame[AXIS], c->shape.rank)) < 0)
        return false;
    c->along = c->axis == FLATTENED ? ALL_AXES : UINT64_C(1) << c->axis;
    c->length = c->axis == FLATTENED ? PyArray_SIZE(x) : c->shape.sizes[c->axis];
    drop_axes(&c->section, &c->shape, c->along);
    return true;
}

/* Reads the settings as they were given. A scalar is signed by its value, an array by its type. */
static bool read_setting_types(scan_call *c, setting_types *types) {
    for (int k = c->operands; k < c->inputs; k++) {
        PyObject *value = c->given->input[k];
        const char *name = input_name(c, k);
        PyArrayObject *array = c->input[k] = NULL;
        if (value == Py_None)
            continue;
        c->job.given_inputs |= 1 << k;
        if (!(array = c->input[k] = read_array(c->held, value, name)))
            return false;
        if (PyArray_ISCOMPLEX(array) || PyArray_ISDATETIME(array))
            return FAIL(PyExc_TypeError, "%s must be real, not %S", name, PyArray_DESCR(array));
        if (PyArray_NDIM(array) &&
            (PyArray_NDIM(array) != c->shape.rank || !array_broadcasts_to(array, &c->shape)))
            return FAIL(PyExc_ValueError,
                        "%s must be a scalar, or have the input's rank and broadcast to its shape "
                        "%S; it has shape %S",
                        name, shape_tuple(c->held, &c->shape), tuple_of_sizes(c->held, array));
        types->any_floating |= PyArray_ISFLOAT(array) || array_format(array) == FORMAT_BF16;
        if (PyArray_ISSIGNED(array)) {
            bool is_scalar = !PyArray_NDIM(array) && !PyArray_Check(value);
            if (is_scalar && !(array = cast_array(c->held, array, FORMAT_I64)))
                return false;
            types->any_signed |= !is_scalar || *(int64_t *)PyArray_DATA(array) < 0;
        }
    }
    return true;
}

/* A scalar beside other operands affects the type only by making it complex. */
static bool is_scalar_operand(const scan_call *c, int k) {
    return c->operands > 1 && !PyArray_NDIM(c->input[k]);
}

static bool find_datetime_types(scan_call *c) {
    c->job.type = c->job.result = FORMAT_I64;
    c->given_type = PyArray_DESCR(c->input[0]);
    if (PyDataType_ISBYTESWAPPED(c->given_type))
        c->given_type = hold(c->held, PyArray_DescrNewByteorder(c->given_type, NPY_NATIVE));
    c->time_type = c->given_type;
    return c->given_type;
}

/* A result that is an integer can show neither a NaN that is kept, nor that it is missing. */
static bool check_integer_results(const scan_call *c) {
    const op_traits *t = c->job.op->traits;
    const char *why_not = c->is_nullable ? NULL : c->kernel->options.why_not_integer;
    bool keeps_nans = false;
    for (int k = 0; c->job.nan == NAN_KEEP && k < t->data; k++)
        keeps_nans |= !is_integer(array_format(c->input[k]));
    for (int k = 0; (keeps_nans || why_not) && k < t->outputs; k++) {
        /* An index is an exception: a kept NaN gives its own position. */
        if (!is_integer(result_format(&c->job, k)) || t->results[k] == RESULT_INDEX)
            continue;
        return why_not ? FAIL(PyExc_ValueError, "%s", why_not)
                       : FAIL(PyExc_ValueError,
                              "nan='keep' needs a result that can hold NaN, but dtype is %S",
                              result_type(c, k));
    }
    return true;
}

static bool check_places_fit(const scan_call *c) {
    if (c->job.op->traits->results[0] != RESULT_PLACE || !is_integer(c->job.result))
        return true;
    word rows = c->state ? (word)c->state->now.position + c->length : c->length;
    if (!c->job.by_time)
        rows = fmin(c->state ? INFINITY : rows, c->job.parameters[WINDOW_SIZE]);
    return rows <= (uint64_t)bits_of(highest_of(c->job.result)) ||
           FAIL(PyExc_ValueError, "dtype %S cannot count all the rows that a window may have",
                result_type(c, 0));
}

/* A stream's first chunk decides whether nullable integers stay integers. */
static bool has_had_floats(const state_object *s) {
    return s && s->now.position && !is_integer(format_of((PyArray_Descr *)s->now.objects[RESULT]));
}

static bool find_number_types(scan_call *c, setting_types settings) {
    const scan_op *op = c->job.op;
    PyArray_Descr *asked = c->kernel->dtype, *dtype = casts_inputs(c->kernel) ? asked : NULL;
    format common = NO_FORMAT, first = NO_FORMAT;
    for (int k = 0; k < c->operands; k++) {
        format own = array_format(c->input[k]);
        if (is_scalar_operand(c, k))
            continue;
        if (first == NO_FORMAT)
            common = first = own;
        else if ((common = promote(common, own)) == NO_FORMAT)
            return false;
    }
    bool stays_exact = c->is_nullable && op->nullable_type && !c->kernel->options.why_floating &&
                       !has_had_floats(c->state);
    format (*rule)(format, setting_types) = stays_exact ? op->nullable_type : op->element_type;
    format type =
        dtype ? format_of(dtype) : rule(common == NO_FORMAT ? FORMAT_F64 : common, settings);
    for (int k = 0; k < c->operands; k++) {
        if (!is_scalar_operand(c, k) || !PyArray_ISCOMPLEX(c->input[k]) ||
            domain_of(type) == COMPLEX)
            continue;
        if (dtype)
            return FAIL(PyExc_TypeError, "%s is a complex scalar, so dtype cannot be %S",
                        input_name(c, k), dtype);
        type = type == FORMAT_F64 ? FORMAT_C128 : FORMAT_C64;
    }
    c->job.type = type;
    c->job.result = asked ? format_of(asked) : FORMAT_F64; /* which only a place keeps */
    c->job.result = result_format(&c->job, 0);
    c->given_type = type_of(first == NO_FORMAT ? type : first);
    return (op->traits->formats >> type & 1 ||
            check_element_type(op, type_of(type), input_name(c, 0))) &&
           check_integer_results(c) && check_places_fit(c);
}

/* Gives every input an array, and the scalars among them the accumulator's type. */
static bool settle_inputs(scan_call *c) {
    if (c->inputs == 1)
        return true;
    format wide = widest_of(c->job.type);
    for (int k = 0; k < c->inputs; k++) {
        PyArrayObject **input = &c->input[k];
        if (!*input) {
            if (!(*input = new_like(c->held, NULL, &(shape){0}, wide)))
                return false;
            *(word *)PyArray_DATA(*input) = c->job.op->inputs[k].if_none(wide);
        } else if (k >= c->operands) {
            *input =
                read_numbers(c->held, c->given->input[k], *input, c->job.type, input_name(c, k));
        }
        if (*input && !PyArray_NDIM(*input) && (k || c->operands > 1))
            *input = cast_array(c->held, *input, wide);
        if (!*input)
            return false;
    }
    return true;
}

bool read_inputs(scan_call *c) {
    setting_types settings = {0};
    c->operands = operands_of(c->job.op->traits);
    c->inputs = inputs_of(c->job.op->traits);
    c->job.given_inputs = (1 << c->operands) - 1;
    if (!read_operands(c) || !find_shape(c))
        return false;
    if (c->job.op->is_users)
        return find_users_types(c) && check_integer_results(c);
    return read_setting_types(c, &settings) &&
           (c->job.is_datetime ? find_datetime_types(c) : find_number_types(c, settings)) &&
           settle_inputs(c);
}
