#include "python/dispatcher.h"

#include "base/control.h"
#include "python/arrays.h"
#include "python/entries.h"
#include "python/kernel.h"
#include "python/operations.h"
#include "python/scan.h"
#include "python/tensors.h"

/* No one else sees these capsules, and a name would be compared in every call. */
static const char *const capsule_name = NULL;

typedef struct {
    array_arguments arrays;
    PyObject *option[MAX_OPTIONS]; /* a reduction's one parameter is keepdims */
} roles;

enum { ROLES = sizeof(roles) / sizeof(PyObject *) };

typedef union {
    roles by_name;
    PyObject *by_place[ROLES];
} arguments;

typedef enum { SCAN, REDUCTION, ARITHMETIC } call_kind;

typedef struct {
    call_kind kind;
    const registered_op *op;
    int binary;
    int operands, inputs, parameters;
    int positional;    /* how many of the signature's parameters may be; they come first */
    uint64_t required; /* a bit for each that has no default */
    uint8_t place[ROLES];
    arguments defaults;
    /* These are borrowed from `kept`. */
    PyObject *indices; /* of the signature's parameters, by name */
    PyObject *target, *input_names, *parameter_names, *declaration, *adapter_for, *make_kernel;
    PyObject *kept;
} dispatcher;

/* Returns false, with no exception, if the call does not fit the signature. */
static bool bind(const dispatcher *d, PyObject *args, PyObject *keywords, arguments *a) {
    Py_ssize_t count = PyTuple_Size(args);
    if (count < 0 || count > d->positional)
        return false;
    uint64_t lacking = d->required >> count << count;
    *a = d->defaults;
    for (Py_ssize_t k = 0; k < count; k++)
        a->by_place[d->place[k]] = PyTuple_GetItem(args, k);
    PyObject *name, *value;
    for (Py_ssize_t at = 0; PyDict_Next(keywords, &at, &name, &value);) {
        PyObject *found = PyDict_GetItem(d->indices, name);
        Py_ssize_t k = found ? PyLong_AsSsize_t(found) : -1;
        if (k < count)
            return false;
        a->by_place[d->place[k]] = value;
        lacking &= ~(UINT64_C(1) << k);
    }
    return !lacking;
}

/* What an option is if nothing says otherwise. */
static PyObject *neutral_option(int place) {
    return place == DTYPE ? Py_None : place == NAN_POLICY ? propagate : Py_False;
}

/* The common options that are not neutral, and all the parameters. */
static PyObject *options_of(holder *held, const dispatcher *d, const roles *given) {
    PyObject *options = hold(held, PyDict_New());
    for (int k = 0; options && k < COMMON_OPTIONS + d->parameters; k++) {
        bool is_common = k < COMMON_OPTIONS;
        if (is_common && given->option[k] == neutral_option(k))
            continue;
        PyObject *name =
            is_common ? option_names[k] : PyTuple_GetItem(d->parameter_names, k - COMMON_OPTIONS);
        if (PyDict_SetItem(options, name, given->option[k]) < 0)
            return NULL;
    }
    return options;
}

static bool has_plain_parameters(const dispatcher *d, const roles *given) {
    for (int k = 0; k < d->parameters; k++) {
        PyObject *value = given->option[COMMON_OPTIONS + k];
        bool is_choice =
            d->kind == SCAN && record_of(d->op)->parameters[k].kind == PARAMETER_CHOICE;
        if (value != Py_None && !is_choice && !holds_only_numbers(value, 0))
            return false;
    }
    return true;
}

static PyObject *find_adapter(holder *held, const dispatcher *d, const array_arguments *arrays) {
    PyObject *key[2 + MAX_OPERANDS] = {d->target, (PyObject *)Py_TYPE(arrays->out)};
    for (int k = 0; k < d->operands; k++)
        key[2 + k] = (PyObject *)Py_TYPE(arrays->input[k]);
    PyObject *args = hold(held, new_tuple_of(key, 2 + d->operands));
    return args ? hold(held, PyObject_Call(d->adapter_for, args, NULL)) : NULL;
}

static PyObject *call_adapters(holder *held, const dispatcher *d, roles *given) {
    const array_arguments *arrays = &given->arrays;
    if (arrays->frame[TIMES] != Py_None)
        given->option[BY_TIME] = Py_True;
    PyObject *inputs, *frame, *options;
    if (!(inputs = hold(held, new_tuple_of(arrays->input, d->inputs))) ||
        !(frame = new_frame(held, arrays->frame)) || !(options = options_of(held, d, given)))
        return NULL;
    /* An option may be in a container's own form, as a dtype of PyTorch or a duration of pandas. */
    if (d->kind == SCAN && given->option[DTYPE] == Py_None && has_plain_parameters(d, given))
        options = hold(held, new_kernel(d->target, d->op, options));
    else if (d->kind == SCAN)
        options = hold(held, PyObject_CallFunctionObjArgs(d->make_kernel, d->target, options,
                                                          inputs, arrays->out, NULL));
    PyObject *adapt = options ? find_adapter(held, d, arrays) : NULL;
    return adapt ? hold(held, PyObject_CallFunctionObjArgs(adapt, options, inputs, frame,
                                                           arrays->out, Py_None, NULL))
                 : NULL;
}

/* Only as an array does a list of numbers show whether it has kernels. */
static bool convert_lists(holder *held, const dispatcher *d, PyObject *operands[]) {
    for (int k = 0; k < d->operands; k++) {
        if (!(PyList_CheckExact(operands[k]) || PyTuple_CheckExact(operands[k])) ||
            !is_plain(operands[k]))
            continue;
        const char *name = PyUnicode_AsUTF8AndSize(PyTuple_GetItem(d->input_names, k), NULL);
        if (!name || !(operands[k] = (PyObject *)read_array(held, operands[k], name)))
            return false;
    }
    return true;
}

/* The adapter gives such a tensor's results another type than an array's. */
static bool widens_unsigned(const registered_op *op, PyArrayObject *x) {
    format given = array_format(x);
    return given != FORMAT_U64 &&
           record_of(op)->element_type(given, (setting_types){0}) == FORMAT_U64;
}

/* An adapter would cost a small call on tensors more than all the rest does. */
static PyObject *scan_others(holder *held, const dispatcher *d, roles *given) {
    if (given->arrays.out != Py_None || given->option[DTYPE] != Py_None ||
        record_of(d->op)->traits->outputs > 1)
        return call_adapters(held, d, given);
    array_arguments views;
    PyObject *tensors = view_arguments(held, &given->arrays, &views);
    if (!tensors)
        return NULL;
    if (tensors == Py_None || !accepts(d->op, &views) || !is_plain(views.frame[AXIS]) ||
        widens_unsigned(d->op, (PyArrayObject *)views.input[0]))
        return call_adapters(held, d, given);
    kernel k;
    if (!read_kernel(held, &k, d->op, given->option))
        return NULL;
    allocate_like(tensors);
    PyObject *result = call_scan(held, &k, &views);
    allocate_like(NULL);
    return result ? PyArray_BASE((PyArrayObject *)result) : NULL;
}

/* The package makes such a reduction a total, or takes its NaNs out. */
static bool has_runs_or_skips(const roles *given) {
    PyObject *const *frame = given->arrays.frame;
    return frame[BY] != Py_None || frame[OFFSETS] != Py_None ||
           given->option[NAN_POLICY] != propagate;
}

static PyObject *dispatch(holder *held, const dispatcher *d, roles *given) {
    array_arguments *arrays = &given->arrays;
    PyArray_Descr *dtype;
    if (!convert_lists(held, d, arrays->input))
        return NULL;
    if (!has_plain_parameters(d, given))
        return call_adapters(held, d, given);
    if (d->kind == SCAN && !accepts(d->op, arrays))
        return scan_others(held, d, given);
    if (d->kind != SCAN &&
        (!are_native(arrays, d->operands, d->inputs) || has_runs_or_skips(given)))
        return call_adapters(held, d, given);
    if (!read_dtype(held, given->option[DTYPE], &dtype))
        return NULL;
    if (dtype && format_of(dtype) == NO_FORMAT)
        return call_adapters(held, d, given);

    PyObject *type = given->option[DTYPE] = dtype ? (PyObject *)dtype : Py_None;
    if (d->kind == REDUCTION)
        return call_reduction(held, d->op, arrays, type, given->option[COMMON_OPTIONS]);
    if (d->kind == ARITHMETIC)
        return call_binary(held, d->binary, arrays, type);
    kernel k;
    return read_kernel(held, &k, d->op, given->option) ? call_scan(held, &k, arrays) : NULL;
}

static PyObject *py_dispatch(PyObject *capsule, PyObject *const *args, Py_ssize_t count) {
    const dispatcher *d = PyCapsule_GetPointer(capsule, capsule_name);
    arguments a;
    if (!check_count(count, 2))
        return NULL;
    /* Python words the error best. */
    if (!bind(d, args[0], args[1], &a))
        return PyErr_Occurred() ? NULL : PyObject_Call(d->declaration, args[0], args[1]);
    holder held;
    held.count = 0;
    /* Another library may have set the CPU to flush subnormals, even in NumPy's casts. */
    float_state saved = float_state_reset();
    /* This call may come from a callback, in the middle of another that is on tensors. */
    PyObject *models = allocate_like(NULL);
    PyObject *result = dispatch(&held, d, &a.by_name);
    allocate_like(models);
    float_state_restore(&saved);
    return release(&held, result);
}

/* The role that has this name, or NULL. */
static PyObject **find_role(dispatcher *d, PyObject *name) {
    roles *r = &d->defaults.by_name;
    for (int k = 0; k < d->inputs; k++)
        if (PyUnicode_Compare(name, PyTuple_GetItem(d->input_names, k)) == 0)
            return &r->arrays.input[k];
    for (int k = 0; k < d->parameters; k++)
        if (PyUnicode_Compare(name, PyTuple_GetItem(d->parameter_names, k)) == 0)
            return &r->option[COMMON_OPTIONS + k];
    for (int k = 0; k < FRAME_FIELDS; k++)
        if (PyUnicode_Compare(name, frame_names[k]) == 0)
            return &r->arrays.frame[k];
    for (int k = 0; k < COMMON_OPTIONS; k++)
        if (PyUnicode_Compare(name, option_names[k]) == 0)
            return &r->option[k];
    return PyUnicode_CompareWithASCIIString(name, "out") == 0 ? &r->arrays.out : NULL;
}

static bool read_signature(dispatcher *d, PyObject *defaults) {
    for (int k = 0; k < ROLES; k++)
        d->defaults.by_place[k] = Py_None;
    for (int k = 0; k < COMMON_OPTIONS; k++)
        d->defaults.by_name.option[k] = neutral_option(k);
    PyObject *name, *index;
    for (Py_ssize_t at = 0, k = 0; PyDict_Next(d->indices, &at, &name, &index); k++) {
        PyObject **role = find_role(d, name), *fallback = PyDict_GetItem(defaults, name);
        if (!role || k >= ROLES || PyLong_AsSsize_t(index) != k)
            return FAIL(PyExc_ValueError, "the parameter %R has no role", name);
        d->place[k] = role - d->defaults.by_place;
        if (fallback)
            *role = fallback;
        d->required |= (uint64_t)!fallback << k;
    }
    return true;
}

/* The target is the Operation of a scan or of a reduction's scan, or the name of arithmetic. */
static bool read_target(dispatcher *d, const char *kind) {
    d->kind = strcmp(kind, "scan") == 0        ? SCAN
              : strcmp(kind, "reduction") == 0 ? REDUCTION
                                               : ARITHMETIC;
    d->operands = d->inputs = PyTuple_Size(d->input_names);
    d->parameters = PyTuple_Size(d->parameter_names);
    if (d->inputs > MAX_OPERANDS || d->parameters > MAX_PARAMETERS)
        return FAIL(PyExc_ValueError, "there are too many inputs or parameters");
    if (d->kind == ARITHMETIC)
        return (d->binary = find_binary(d->target)) >= 0;
    if ((d->op = operation_of(d->target)))
        d->operands = operands_of(record_of(d->op)->traits);
    return d->op;
}

static void destroy(PyObject *capsule) {
    dispatcher *d = PyCapsule_GetPointer(capsule, capsule_name);
    Py_DECREF(d->kept);
    PyMem_Free(d);
}

PyObject *py_dispatcher(PyObject *Py_UNUSED(module), PyObject *args) {
    static PyMethodDef definition = {"dispatch", FASTCALL(py_dispatch), NULL};
    dispatcher read = {0}, *d;
    const char *kind;
    PyObject *defaults;
    if (!PyArg_ParseTuple(args, "sOO!O!O!O!iOOO", &kind, &read.target, &PyTuple_Type,
                          &read.input_names, &PyTuple_Type, &read.parameter_names, &PyDict_Type,
                          &read.indices, &PyDict_Type, &defaults, &read.positional,
                          &read.declaration, &read.adapter_for, &read.make_kernel) ||
        !read_target(&read, kind) || !read_signature(&read, defaults))
        return NULL;
    PyObject *capsule =
        (d = PyMem_Malloc(sizeof *d)) ? PyCapsule_New(d, capsule_name, destroy) : PyErr_NoMemory();
    if (!capsule) {
        PyMem_Free(d);
        return NULL;
    }
    *d = read;
    d->kept = Py_NewRef(args);
    PyObject *function = PyCFunction_NewEx(&definition, capsule, NULL);
    Py_DECREF(capsule);
    return function;
}
