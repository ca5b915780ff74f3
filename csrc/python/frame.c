#include "python/frame.h"

#include "python/keys.h"
#include "python/numbers.h"
#include "python/segments.h"
#include "python/times.h"
#include "python/users.h"

bool check_frame(const kernel *k, PyObject *const frame[]) {
    const scan_op *op = record_of(k->op);
    bool has_reset = frame[RESET] != Py_None, has_offsets = frame[OFFSETS] != Py_None;
    bool has_initial = frame[INITIAL] != Py_None, include_initial = k->options.include_initial;
    if (has_initial && !(op->traits->options & TAKES_INITIAL))
        return FAIL(PyExc_TypeError, "%s has no option 'initial'", op->name);
    if (include_initial && (has_reset || has_offsets))
        return FAIL(PyExc_ValueError, "include_initial cannot be used with %s",
                    has_reset ? "reset" : "offsets");
    if (frame[BY] != Py_None && (has_offsets || include_initial))
        return FAIL(PyExc_ValueError, "by cannot be used with %s",
                    has_offsets ? "offsets" : "include_initial");
    if (has_offsets && (has_reset || has_initial))
        return FAIL(PyExc_ValueError, "offsets cannot be used with %s",
                    has_reset ? "reset" : "initial");
    return true;
}

static bool read_start_value(scan_call *c) {
    PyObject *value = c->given->frame[INITIAL];
    PyArrayObject *given = read_array(c->held, value, "initial");
    return given && (c->initial = read_numbers(c->held, value, given, c->job.type, "initial"));
}

static bool read_initial(scan_call *c) {
    if (!(c->job.op->is_users ? read_users_initial : read_start_value)(c))
        return false;
    return array_broadcasts_to(c->initial, &c->section) ||
           FAIL(PyExc_ValueError,
                "initial has shape %S, which does not broadcast to %S, the input's shape without "
                "the axis",
                tuple_of_sizes(c->held, c->initial), shape_tuple(c->held, &c->section));
}

/* It comes from an adapter, not from a user. */
static bool read_mask(scan_call *c) {
    c->mask = (PyArrayObject *)c->given->frame[MASK];
    return (PyArray_Check(c->given->frame[MASK]) && PyArray_ISBOOL(c->mask) &&
            array_broadcasts_to(c->mask, &c->shape)) ||
           FAIL(PyExc_ValueError, "a mask does not fit the input");
}

static bool check_key_count(const scan_call *c, npy_intp count) {
    return count == c->length ||
           FAIL(PyExc_ValueError,
                "by has length %zd, but the axis has length %zd; several keys go in a tuple", count,
                c->length);
}

/* The package has numbered the keys. Or else they are a tuple of columns, for a state to number. */
static bool read_codes(scan_call *c) {
    PyObject *by = c->given->frame[BY];
    if (c->axis == FLATTENED)
        return FAIL(PyExc_ValueError, "by needs an axis for an input of rank %d", c->shape.rank);
    if (c->state && PyTuple_CheckExact(by) && PyTuple_Size(by)) {
        c->job.orders = NULL;
        return check_key_count(c, PyObject_Length(PyTuple_GetItem(by, 0))) &&
               (c->codes = new_line(c->held, c->length, FORMAT_I32));
    }
    if (Py_TYPE(by) != codes_class)
        return FAIL(PyExc_TypeError, "by must have been numbered");
    PyArrayObject *codes = (PyArrayObject *)PyTuple_GetItem(by, CODES);
    c->job.groups = PyLong_AsSsize_t(PyTuple_GetItem(by, GROUPS));
    if (!PyArray_Check((PyObject *)codes) || PyArray_NDIM(codes) != 1 || !PyArray_ISSIGNED(codes) ||
        c->job.groups < (PyArray_SIZE(codes) > 0) || c->job.groups > PyArray_SIZE(codes))
        return FAIL(PyExc_ValueError, "by has no valid codes");
    c->codes = codes;
    c->job.orders = orders_in(PyTuple_GetItem(by, ORDERS));
    return check_key_count(c, PyArray_SIZE(codes));
}

bool read_frame(scan_call *c) {
    PyObject *const *frame = c->given->frame;
    c->initial = c->reset = c->offsets = c->codes = c->times = c->mask = NULL;
    if (c->job.is_total && c->axis == FLATTENED)
        return FAIL(PyExc_ValueError, "a total needs an axis for an input of rank %d",
                    c->shape.rank);
    if (c->job.is_total && c->state && Py_TYPE(frame[BY]) != codes_class)
        return FAIL(PyExc_TypeError, "a total with a state needs codes");
    return (frame[BY] == Py_None || read_codes(c)) &&
           ((frame[TIMES] == Py_None && !c->job.by_time) || read_times(c)) &&
           (frame[RESET] == Py_None ||
            (c->reset = read_reset(c->held, frame[RESET], &c->shape, c->length))) &&
           (frame[OFFSETS] == Py_None ||
            (c->offsets = (c->job.is_total ? read_all_offsets
                                           : read_offsets)(c->held, frame[OFFSETS], c->length))) &&
           (frame[INITIAL] == Py_None || read_initial(c)) &&
           (frame[MASK] == Py_None || read_mask(c));
}
