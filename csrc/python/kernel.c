#include "python/kernel.h"

#include "base/control.h"
#include "python/operations.h"
#include "python/scan.h"
#include "python/state/push.h"

static bool read_options(holder *held, kernel *k, const registered_op *op, PyObject *options) {
    PyObject *names[MAX_OPTIONS], *given[MAX_OPTIONS] = {0}, *name, *value;
    for (Py_ssize_t at = 0; PyDict_Next(options, &at, &name, &value);) {
        int place = find_option(op, name);
        if (place < 0)
            return false;
        names[place] = name, given[place] = hold(held, Py_NewRef(value));
    }
    if (!read_kernel(held, k, op, given))
        return false;
    for (int place = 0; place < COMMON_OPTIONS + op->parameters; place++) {
        PyObject *plain = given[place] ? plain_option(held, k, place, given[place]) : NULL;
        if (plain != given[place] && (!plain || PyDict_SetItem(options, names[place], plain) < 0))
            return false;
    }
    return true;
}

PyObject *new_kernel(PyObject *operation, const registered_op *op, PyObject *options) {
    holder held;
    held.count = 0;
    kernel_object *self = hold(&held, PyType_GenericAlloc(kernel_class, 0));
    if (!self)
        return NULL;
    self->operation = Py_NewRef(operation);
    self->options = Py_NewRef(options);
    float_state saved = float_state_reset();
    bool is_valid = read_options(&held, &self->checked, op, options);
    float_state_restore(&saved);
    return release(&held, is_valid ? self : NULL);
}

/* From two dicts, of which the first wins. Either may be NULL. */
static PyObject *merged_kernel(PyObject *operation, const registered_op *op, PyObject *changes,
                               PyObject *options) {
    PyObject *merged = options ? PyDict_Copy(options) : PyDict_New();
    bool is_merged = merged && (!changes || PyDict_Update(merged, changes) == 0);
    PyObject *self = is_merged ? new_kernel(operation, op, merged) : NULL;
    Py_XDECREF(merged);
    return self;
}

static PyObject *construct(PyTypeObject *Py_UNUSED(class), PyObject *args, PyObject *keywords) {
    PyObject *operation, *options = NULL;
    if (!PyArg_ParseTuple(args, "O|O!", &operation, &PyDict_Type, &options))
        return NULL;
    const registered_op *op = operation_of(operation);
    return op ? merged_kernel(operation, op, keywords, options) : NULL;
}

static void destroy(kernel_object *self) {
    PyTypeObject *class = Py_TYPE((PyObject *)self);
    Py_XDECREF(self->operation);
    Py_XDECREF(self->options);
    PyObject_Free(self);
    Py_DECREF(class);
}

static PyObject *replace(kernel_object *self, PyObject *args, PyObject *changes) {
    return check_count(PyTuple_Size(args), 0)
               ? merged_kernel(self->operation, self->checked.op, changes, self->options)
               : NULL;
}

static PyObject *reduce(kernel_object *self, PyObject *Py_UNUSED(args)) {
    return Py_BuildValue("O(ON)", kernel_class, self->operation, PyDict_Copy(self->options));
}

typedef enum { ACCEPTS, RUN, INFER, EXPLAIN } action;

static PyObject *act(scan_call *c, action a, PyObject *const more[]) {
    const kernel *k = c->kernel;
    switch (a) {
    case RUN:
        c->is_nullable = more[2] == Py_True;
        return c->state ? run_with_state(c, run_scan_call) : run_scan_call(c);
    case INFER: c->is_nullable = more[0] == Py_True; return infer_scan_call(c, more[1] == Py_True);
    case EXPLAIN: return c->state ? run_with_state(c, explain_scan_call) : explain_scan_call(c);
    default:;
    }
    bool has_kernels = !k->dtype || format_of(k->dtype) != NO_FORMAT;
    bool has_clock = c->given->frame[TIMES] != Py_None;
    return has_kernels && has_clock == k->options.by_time && accepts(k->op, c->given) ? Py_True
                                                                                      : Py_False;
}

/* Every such method takes inputs, a frame, and up to three more arguments. */
static PyObject *call_method(kernel_object *self, action a, PyObject *const *args,
                             Py_ssize_t count) {
    PyObject *more[] = {Py_None, Py_None, Py_None};
    if (count < 2 || count > 5)
        return PyErr_Format(PyExc_TypeError,
                            "this takes inputs, a frame and up to three more arguments");
    memcpy(more, args + 2, (count - 2) * sizeof *more);
    holder held;
    array_arguments given;
    scan_call c;
    held.count = 0;
    c.held = &held, c.kernel = &self->checked, c.given = &given, c.is_nullable = false;
    c.state = NULL, c.as_object = (PyObject *)self;
    if ((a == RUN || a == EXPLAIN) && more[1] != Py_None && !(c.state = as_state(more[1])))
        return NULL;
    int inputs = inputs_of(record_of(c.kernel->op)->traits);
    float_state saved = float_state_reset();
    bool is_taken =
        take_arrays(&held, &given, args[0], inputs, args[1], a == INFER ? Py_None : more[0]);
    PyObject *result = is_taken ? act(&c, a, more) : NULL;
    float_state_restore(&saved);
    return release(&held, result);
}

#define DEFINE_METHOD(name, action)                                                                \
    static PyObject *name(kernel_object *self, PyObject *const *args, Py_ssize_t count) {          \
        return call_method(self, action, args, count);                                             \
    }

DEFINE_METHOD(py_accepts, ACCEPTS)
DEFINE_METHOD(py_run, RUN)
DEFINE_METHOD(py_infer, INFER)
DEFINE_METHOD(py_explain, EXPLAIN)

/* The attributes that are no common options. */
enum { OPERATION = COMMON_OPTIONS, OPTIONS, NAME, DURATION };

static PyObject *get(kernel_object *self, void *attribute) {
    const kernel *k = &self->checked;
    const scan_op *op = record_of(k->op);
    switch ((intptr_t)attribute) {
    case DTYPE: return Py_NewRef(k->dtype ? (PyObject *)k->dtype : Py_None);
    case EXCLUSIVE: return PyBool_FromLong(k->options.exclusive);
    case REVERSE: return PyBool_FromLong(k->options.reverse);
    case INCLUDE_INITIAL: return PyBool_FromLong(k->options.include_initial);
    case NAN_POLICY: return PyUnicode_FromString(nan_policy_names[k->options.nan]);
    case BY_TIME: return PyBool_FromLong(k->options.by_time);
    case TOTAL: return PyBool_FromLong(k->options.is_total);
    case COMPENSATED: return PyBool_FromLong(k->options.is_compensated);
    case OPERATION: return Py_NewRef(self->operation);
    case OPTIONS: return PyDictProxy_New(self->options);
    case NAME: return PyUnicode_FromString(op->name);
    }
    PyObject *duration = op->duration ? PyDict_GetItemString(self->options, op->duration) : NULL;
    return Py_NewRef(duration ? duration : Py_None);
}

#define ATTRIBUTE(name, which) {name, (getter)get, NULL, NULL, (void *)which}

bool add_kernel_class(PyObject *module) {
    static PyMethodDef methods[] = {
        {"replace", (PyCFunction)(void (*)(void))replace, METH_VARARGS | METH_KEYWORDS, NULL},
        {"__reduce__", (PyCFunction)reduce, METH_NOARGS, NULL},
        {"accepts", FASTCALL(py_accepts), NULL},
        {"run", FASTCALL(py_run), NULL},
        {"infer", FASTCALL(py_infer), NULL},
        {"explain", FASTCALL(py_explain), NULL},
        {0},
    };
    static PyGetSetDef attributes[] = {
        ATTRIBUTE("dtype", DTYPE),
        ATTRIBUTE("exclusive", EXCLUSIVE),
        ATTRIBUTE("reverse", REVERSE),
        ATTRIBUTE("include_initial", INCLUDE_INITIAL),
        ATTRIBUTE("nan", NAN_POLICY),
        ATTRIBUTE("by_time", BY_TIME),
        ATTRIBUTE("total", TOTAL),
        ATTRIBUTE("compensated", COMPENSATED),
        ATTRIBUTE("operation", OPERATION),
        ATTRIBUTE("options", OPTIONS),
        ATTRIBUTE("name", NAME),
        ATTRIBUTE("duration", DURATION),
        {0},
    };
    static PyType_Slot slots[] = {{Py_tp_new, construct},
                                  {Py_tp_dealloc, destroy},
                                  {Py_tp_methods, methods},
                                  {Py_tp_getset, attributes},
                                  {0}};
    static PyType_Spec spec = {"ascan._core.Kernel", sizeof(kernel_object), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE, slots};
    kernel_class = (PyTypeObject *)PyType_FromSpec(&spec);
    return PyModule_AddObjectRef(module, "Kernel", (PyObject *)kernel_class) == 0;
}
