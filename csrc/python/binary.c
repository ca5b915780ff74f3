/* Reads the arguments of arithmetic, and runs it. */
#include "python/entries.h"

#include "base/control.h"
#include "base/convert.h"
#include "broadcast/broadcast.h"
#include "parallel/parallel.h"
#include "python/arrays.h"
#include "python/faults.h"
#include "python/overlap.h"
#include "python/tensors.h"

/* A Python number has no precision of its own: the other operand decides. */
enum { WEAK_TYPES = 3, CLASSES = FORMATS + WEAK_TYPES };

typedef struct {
    PyObject *value;
    PyArrayObject *array; /* NULL for a Python number, until it has the job's type */
    int class;            /* its format, or FORMATS and its place among the weak types */
} side;

int find_binary(PyObject *name) {
    for (int index = 0; PyUnicode_Check(name) && index < BINARIES; index++)
        if (PyUnicode_CompareWithASCIIString(name, binaries()->ops[index].name) == 0)
            return index;
    PyErr_Format(PyExc_ValueError, "ascan has no arithmetic %R", name);
    return -1;
}

static bool read_side(holder *held, side *s, PyObject *value, const char *argument) {
    /* Not static, since on Windows these addresses are no constants. */
    PyTypeObject *const weak_types[WEAK_TYPES] = {&PyLong_Type, &PyFloat_Type, &PyComplex_Type};
    *s = (side){.value = value};
    for (int k = 0; k < WEAK_TYPES; k++) {
        s->class = FORMATS + k;
        if (Py_TYPE(value) == weak_types[k])
            return true;
    }
    s->array = read_array(held, value, argument);
    s->class = s->array ? array_format(s->array) : 0;
    return s->array;
}

static bool lacks_kernels(const side *s) { return s->array && s->class == NO_FORMAT; }

static PyObject *type_for_numpy(const side *s) {
    return s->array ? (PyObject *)type_of(s->class) : (PyObject *)Py_TYPE(s->value);
}

/* NumPy's answers are kept, since asking takes longer than a small job. */
static bool find_type(holder *held, int index, const side sides[], PyArray_Descr *dtype,
                      format *f) {
    static _Atomic uint8_t answers[BINARIES][CLASSES][CLASSES]
                                  [FORMATS + 1]; /* the format, plus one */
    _Atomic uint8_t *answer =
        &answers[index][sides[0].class][sides[1].class][dtype ? format_of(dtype) : FORMATS];
    if (!*answer) {
        const binary_op *op = &binaries()->ops[index];
        PyArray_Descr *type = hold(held, ufunc_type(op->name, type_for_numpy(&sides[0]),
                                                    type_for_numpy(&sides[1]), dtype));
        if (!type)
            return false;
        if (format_of(type) == NO_FORMAT || !op->kernels[format_of(type)])
            return FAIL(PyExc_TypeError, "%s is not defined for %S", op->name, type);
        *answer = format_of(type) + 1;
    }
    *f = *answer - 1;
    return true;
}

typedef struct {
    word parts[2][2 * PLANE_SLACK];
    format type;
    char *item;
} rounding;

static unsigned round_task(void *argument, char *scratch) {
    rounding *r = argument;
    planes value = {r->parts[0], 2 * PLANE_SLACK};
    unsigned faults = cast_values(value, 1, widest_of(r->type), r->type, scratch);
    convert()->narrow(r->item, value, 1, r->type);
    return faults;
}

/* NumPy knows which integers fit, and ml_dtypes its own way to round. Other floats are rounded
 * here, so that a warning finds the caller. */
static bool give_type(holder *held, side *s, format type) {
    if (s->array)
        return true;
    if (is_integer(type) || type == FORMAT_BF16) {
        Py_INCREF((PyObject *)type_of(type));
        return (s->array = hold(held, PyArray_FromAny(s->value, type_of(type), 0, 0, 0, NULL)));
    }
    shape none;
    none.rank = 0;
    bool is_complex = PyComplex_CheckExact(s->value);
    word real = is_complex ? PyComplex_RealAsDouble(s->value) : PyFloat_AsDouble(s->value);
    if (PyErr_Occurred() || !(s->array = new_like(held, NULL, &none, type)))
        return false;
    rounding r = {{{real}, {is_complex ? PyComplex_ImagAsDouble(s->value) : 0}},
                  type,
                  PyArray_BYTES(s->array)};
    return report_faults("cast", run_team(1, round_task, &r, PLANE_SLACK * MAX_ITEM_SIZE));
}

static bool find_shape(holder *held, shape *s, const side sides[], PyObject *out) {
    s->rank = 0;
    for (int k = 0; k < 2; k++)
        if (sides[k].array && !broadcast_with(s, sides[k].array))
            return FAIL(PyExc_ValueError,
                        "a and b do not broadcast together: their shapes are %S and %S",
                        tuple_of_sizes(held, sides[0].array), tuple_of_sizes(held, sides[1].array));
    /* As for a ufunc, the operands may broadcast to a larger `out`. */
    if (out != Py_None && PyArray_Check(out)) {
        shape larger;
        copy_shape(&larger, (PyArrayObject *)out);
        if (broadcasts_to(s->rank, s->sizes, &larger))
            copy_shape(s, (PyArrayObject *)out);
    }
    return true;
}

/* Where two whole operands disagree on the order, NumPy takes C's. */
static PyArrayObject *model_of(PyArrayObject *a, PyArrayObject *b) {
    ptrdiff_t surplus = PyArray_SIZE(a) - PyArray_SIZE(b);
    return surplus > 0 || (!surplus && !PyArray_IS_C_CONTIGUOUS(b)) ? a : b;
}

PyObject *call_binary(holder *held, int index, const array_arguments *a, PyObject *given_dtype) {
    binary_job job;
    PyArray_Descr *dtype;
    side sides[2];
    shape s;
    if (!read_dtype(held, given_dtype, &dtype) || !read_side(held, &sides[0], a->input[0], "a") ||
        !read_side(held, &sides[1], a->input[1], "b") || !find_shape(held, &s, sides, a->out))
        return NULL;
    if (lacks_kernels(&sides[0]) || lacks_kernels(&sides[1]) ||
        (dtype && format_of(dtype) == NO_FORMAT))
        return PyErr_Format(PyExc_TypeError, "these types have no kernels for arithmetic");
    PyArrayObject *out = a->out == Py_None ? NULL : (PyArrayObject *)a->out;
    if (!find_type(held, index, sides, dtype, &job.type) || !give_type(held, &sides[0], job.type) ||
        !give_type(held, &sides[1], job.type) ||
        (out && !check_out(held, a->out, &s, type_of(job.type))))
        return NULL;

    PyArrayObject *shared = out && takes_results_directly(out, type_of(job.type)) ? out : NULL;
    PyArrayObject *result =
        shared ? shared
               : new_result(held, model_of(sides[0].array, sides[1].array), &s, type_of(job.type));
    if (!result)
        return NULL;
    const binary_op *op = &binaries()->ops[index];
    job.kernel = op->kernels[job.type];
    job.out_is_new = !shared;
    shape_lines(&job.set, &s, ALL_AXES, SLOT_Y + 1);
    attach(&job.set, ALL_AXES, SLOT_OUT, result);
    for (int k = 0; k < 2; k++) {
        PyArrayObject *input = apart_from(held, shared, sides[k].array, true);
        if (!input)
            return NULL;
        attach(&job.set, ALL_AXES, SLOT_X + k, input)->cast = job.type;
    }

    ptrdiff_t elements = PyArray_SIZE(result);
    /* An element costs far less here than in a scan. */
    PyThreadState *released = release_gil_for(elements / 4);
    if (!conclude(released, op->name, elements ? run_binary(&job) : 0))
        return NULL;
    if (out)
        return shared || PyArray_CopyInto(out, result) == 0 ? a->out : NULL;
    return s.rank ? (PyObject *)result
                  : hold(held, PyArray_Return((PyArrayObject *)Py_NewRef((PyObject *)result)));
}

static PyObject *py_binary(PyObject *Py_UNUSED(module), PyObject *args) {
    array_arguments a;
    PyObject *name, *dtype;
    int index;
    if (!PyArg_UnpackTuple(args, "binary", 5, 5, &name, a.input, a.input + 1, &a.out, &dtype) ||
        (index = find_binary(name)) < 0)
        return NULL;
    holder held;
    held.count = 0;
    float_state saved = float_state_reset();
    PyObject *result = call_binary(&held, index, &a, dtype);
    float_state_restore(&saved);
    return release(&held, result);
}

PyMethodDef binary_methods[] = {{"binary", py_binary, METH_VARARGS, NULL}, {0}};
