/* Reads a reduction's arguments, and runs it. */
#include "python/entries.h"

#include "base/control.h"
#include "base/convert.h"
#include "broadcast/broadcast.h"
#include "python/arrays.h"
#include "python/faults.h"
#include "python/operations.h"
#include "python/overlap.h"
#include "reduce/reduce.h"

static PyArrayObject *reshaped(holder *held, PyArrayObject *array, shape *s) {
    return hold(held, PyArray_Newshape(array, &(PyArray_Dims){s->sizes, s->rank}, NPY_CORDER));
}

/* `totals` has the rank of x. */
static bool fold_into(holder *held, const scan_op *op, format type, PyArrayObject *x,
                      format element, axis_set axes, PyArrayObject *totals, bool rounds) {
    reduce_job job;
    job.op = op, job.type = type;
    shape whole;
    copy_shape(&whole, x);
    shape_lines(&job.set, &whole, axes, SLOT_X + 1);
    /* A copy may be smaller, where x is broadcast. */
    if (!(x = apart_from(held, totals, x, false)))
        return false;
    operand *out = attach(&job.set, axes, SLOT_OUT, totals),
            *in = attach(&job.set, axes, SLOT_X, x);
    if (rounds)
        out->cast = element;
    if (!choose_cast(in->stored, element, &in->cast))
        return false;
    if (PyArray_SIZE(x)) {
        PyThreadState *released = release_gil_for(count_elements(&job.set));
        return conclude(released, op->reduction, run_reduce(&job));
    }
    PyObject *identity = hold(held, PyLong_FromLongLong(bits_of(op->identity(FORMAT_I64))));
    return identity && PyArray_FillWithScalar(totals, identity) == 0;
}

/* Whether each total is one element of x, which needs no more than widening. */
static bool are_lone(const scan_op *op, PyArrayObject *x, PyArrayObject *totals, format element) {
    return (op->algebra == ALGEBRA_SUM || op->algebra == ALGEBRA_PRODUCT) && PyArray_SIZE(x) > 1 &&
           PyArray_SIZE(x) == PyArray_SIZE(totals) && array_format(totals) == element &&
           (array_format(x) == element || widest_of(array_format(x)) == element);
}

/* Such a total is the element plus 0 or times 1, so arithmetic takes them all as one line. */
static bool join_to_identity(holder *held, const scan_op *op, PyArrayObject *x,
                             PyArrayObject *totals, bool is_new) {
    binary_job job;
    shape whole, none;
    copy_shape(&whole, x);
    none.rank = 0;
    job.type = array_format(totals);
    job.kernel = identity_kernel(op->algebra == ALGEBRA_PRODUCT, job.type);
    job.out_is_new = is_new;
    PyArrayObject *identity = new_like(held, NULL, &none, job.type);
    if (!identity || !(x = apart_from(held, totals, x, false)))
        return false;
    word parts[] = {op->identity(job.type), 0};
    convert()->narrow(PyArray_BYTES(identity), (planes){parts, 1}, 1, job.type);
    shape_lines(&job.set, &whole, ALL_AXES, SLOT_Y + 1);
    attach(&job.set, ALL_AXES, SLOT_OUT, totals);
    attach(&job.set, ALL_AXES, SLOT_X, x)->cast = job.type;
    attach(&job.set, ALL_AXES, SLOT_Y, identity);
    PyThreadState *released = release_gil_for(PyArray_SIZE(totals));
    return conclude(released, op->reduction, run_binary(&job));
}

PyObject *call_reduction(holder *held, const registered_op *registered, const array_arguments *a,
                         PyObject *given_dtype, PyObject *keeps) {
    const scan_op *op = record_of(registered);
    PyArrayObject *x;
    PyArray_Descr *dtype;
    axis_set axes;
    int keepdims;
    if (!(x = read_array(held, a->input[0], "x")) || !read_dtype(held, given_dtype, &dtype) ||
        !read_axes(a->frame[AXIS], PyArray_NDIM(x), &axes) ||
        (keepdims = PyObject_IsTrue(keeps)) < 0)
        return NULL;
    if (!op->reduction || array_format(x) == NO_FORMAT || (dtype && format_of(dtype) == NO_FORMAT))
        return PyErr_Format(PyExc_TypeError, "%s has no kernels for this reduction", op->name);

    format element =
        dtype ? format_of(dtype) : op->element_type(array_format(x), (setting_types){0});
    shape kept, final;
    copy_shape(&kept, x);
    for (int d = 0; d < kept.rank; d++)
        if (axes >> d & 1)
            kept.sizes[d] = 1;
    drop_axes(&final, &kept, keepdims ? 0 : axes);
    PyArrayObject *out = a->out == Py_None ? NULL : (PyArrayObject *)a->out;
    if (out && !check_out(held, a->out, &final, type_of(element)))
        return NULL;

    /* Bools are counted, and some kinds of `out` are cast from the accumulator afterwards. */
    bool is_direct =
        element != FORMAT_BOOL && (!out || takes_results_directly(out, type_of(element)));
    format type = is_direct ? element : widest_of(element);
    PyArrayObject *totals;
    if (out && is_direct) {
        totals = hold(held, PyArray_View(out, NULL, &PyArray_Type));
        totals = totals ? reshaped(held, totals, &kept) : NULL;
    } else {
        totals = new_like(held, x, &kept, type);
    }
    if (!totals)
        return NULL;
    if (is_direct && are_lone(op, x, totals, element)
            ? !join_to_identity(held, op, x, totals, !out)
            : !fold_into(held, op, type, x, element, axes, totals, dtype && element != FORMAT_BOOL))
        return NULL;
    if (out && is_direct)
        return a->out;

    PyArrayObject *result = reshaped(held, totals, &final);
    if (result && element == FORMAT_BOOL)
        result = cast_array(held, result, FORMAT_BOOL);
    if (!result)
        return NULL;
    if (out)
        return PyArray_CopyInto(out, result) < 0 ? NULL : a->out;
    return hold(held, PyArray_Return((PyArrayObject *)Py_NewRef((PyObject *)result)));
}

static PyObject *py_reduce(PyObject *Py_UNUSED(module), PyObject *args) {
    array_arguments a;
    PyObject *operation, *dtype, *keepdims;
    const registered_op *op;
    if (!PyArg_UnpackTuple(args, "reduce", 6, 6, &operation, a.input, &a.frame[AXIS], &dtype,
                           &a.out, &keepdims) ||
        !(op = operation_of(operation)))
        return NULL;
    holder held;
    held.count = 0;
    float_state saved = float_state_reset();
    PyObject *result = call_reduction(&held, op, &a, dtype, keepdims);
    float_state_restore(&saved);
    return release(&held, result);
}

PyMethodDef reduction_methods[] = {{"reduce", py_reduce, METH_VARARGS, NULL}, {0}};
