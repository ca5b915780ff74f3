#include "python/operations.h"

#include "ops/builtin.h"

static const char handle_name[] = "ascan operation";

static PyObject *handle_attribute;

const registered_op *operation_of(PyObject *operation) {
    PyObject *handle = PyObject_GetAttr(operation, handle_attribute);
    const registered_op *op = handle ? PyCapsule_GetPointer(handle, handle_name) : NULL;
    Py_XDECREF(handle);
    return op;
}

/* Takes over the reference to `item`. After a failure the list is NULL. */
static void append(PyObject **list, PyObject *item) {
    if (*list && (!item || PyList_Append(*list, item) < 0))
        Py_CLEAR(*list);
    Py_XDECREF(item);
}

static PyObject *input_names(const scan_op *op) {
    PyObject *names = PyList_New(0);
    for (int k = 0; names && k < inputs_of(op->traits); k++)
        append(&names, PyUnicode_FromString(op->inputs[k].name));
    return names;
}

static PyObject *parameter_kinds(const registered_op *r) {
    static const char *const kinds[] = {
        [PARAMETER_COUNT] = "count",    [PARAMETER_CAPACITY] = "count",
        [PARAMETER_SIZE] = "count",     [PARAMETER_REAL] = "real",
        [PARAMETER_FLAG] = "flag",      [PARAMETER_CHOICE] = "choice",
        [PARAMETER_SERIES] = "series",  [PARAMETER_INTEGER] = "integer",
        [PARAMETER_ELEMENT] = "element"};
    const scan_parameter *parameters = record_of(r)->parameters;
    PyObject *pairs = PyList_New(0);
    for (int k = 0; pairs && k < r->parameters; k++)
        append(&pairs, Py_BuildValue("ss", parameters[k].name, kinds[parameters[k].kind]));
    return pairs;
}

static PyObject *result_kinds(const op_traits *t) {
    static const char *const kinds[] = {[RESULT_VALUE] = "value", [RESULT_FILLED] = "filled",
                                        [RESULT_PLACE] = "place", [RESULT_INTEGER] = "integer",
                                        [RESULT_INDEX] = "index", [RESULT_FLAG] = "flag"};
    PyObject *names = PyList_New(0);
    for (int k = 0; names && k < t->outputs; k++)
        append(&names, PyUnicode_FromString(kinds[t->results[k]]));
    return names;
}

static PyObject *common_options(const registered_op *r) {
    static const struct {
        const char *name;
        unsigned flag;
    } optional[] = {{"dtype", TAKES_DTYPE},
                    {"exclusive", TAKES_EXCLUSIVE},
                    {"initial", TAKES_INITIAL},
                    {"include_initial", TAKES_INITIAL},
                    {"nan", TAKES_NAN}};
    const scan_op *op = record_of(r);
    PyObject *names = Py_BuildValue("[ssss]", "axis", "reset", "offsets", "by");
    if (names && r->engine != ENGINE_LAG)
        append(&names, PyUnicode_FromString("reverse"));
    for (size_t k = 0; names && k < sizeof optional / sizeof *optional; k++)
        if (op->traits->options & optional[k].flag)
            append(&names, PyUnicode_FromString(optional[k].name));
    if (names && op->duration)
        append(&names, PyUnicode_FromString("times"));
    return names;
}

/* The keywords of the package's Operation. */
static PyObject *describe(registered_op *r) {
    static const char *const algebras[ALGEBRAS] = {[ALGEBRA_SUM] = "sum",
                                                   [ALGEBRA_PRODUCT] = "product",
                                                   [ALGEBRA_MAXIMUM] = "maximum",
                                                   [ALGEBRA_MINIMUM] = "minimum",
                                                   [ALGEBRA_LOG_SUM] = "log_sum",
                                                   [ALGEBRA_RECURRENCE] = "recurrence",
                                                   [ALGEBRA_COUNT] = "count",
                                                   [ALGEBRA_DELAY] = "delay",
                                                   [ALGEBRA_DIFFERENCE] = "difference"};
    const scan_op *op = record_of(r);
    const op_traits *t = op->traits;
    // clang-format off
    return Py_BuildValue("{sN ss sN si si sN sN sN sz sz sz ss sN sN sN sN sN}",
        "handle", PyCapsule_New(r, handle_name, NULL),
        "name", op->name,
        "inputs", input_names(op),
        "data", t->data,
        "coefficients", t->coefficients,
        "parameters", parameter_kinds(r),
        "options", common_options(r),
        "results", result_kinds(t),
        "algebra", algebras[op->algebra],
        "reduction", op->reduction,
        "duration", op->duration,
        "datetime_kinds", op->datetimes.kinds ? op->datetimes.kinds : "",
        "takes_complex", PyBool_FromLong(t->formats & COMPLEXES),
        "takes_integers", PyBool_FromLong(is_integer(op->element_type(FORMAT_I64, (setting_types){0}))),
        "mixes_ranks", PyBool_FromLong(op->mixes_ranks),
        "may_lack", PyBool_FromLong(r->may_lack),
        "is_window", PyBool_FromLong(r->engine == ENGINE_WINDOW));
    // clang-format on
}

/* One address stands for every instruction set. */
static bool read_records(PyObject *addresses, const scan_op *records[ISAS]) {
    Py_ssize_t count = PyList_Size(addresses);
    if (count != 1 && count != ISAS)
        return FAIL(PyExc_ValueError, "an operation needs one record, or %d", ISAS);
    for (int k = 0; k < ISAS; k++)
        if (!(records[k] = PyLong_AsVoidPtr(PyList_GetItem(addresses, count == 1 ? 0 : k))))
            return !PyErr_Occurred() && FAIL(PyExc_ValueError, "a record has no address");
    return true;
}

static PyObject *py_register(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *addresses;
    unsigned long long context;
    const scan_op *records[ISAS];
    if (!PyArg_ParseTuple(args, "O!K", &PyList_Type, &addresses, &context) ||
        !read_records(addresses, records))
        return NULL;
    /* It is never freed, since a kernel or a function may still point to it. */
    registered_op *r = malloc(sizeof *r);
    if (!r)
        return PyErr_NoMemory();
    const char *fault = register_op(r, records, (void *)(uintptr_t)context);
    if (!fault)
        return describe(r);
    free(r);
    return PyErr_Format(PyExc_ValueError, "the record of %s is refused: %s",
                        records[0]->name ? records[0]->name : "an operation", fault);
}

bool add_operations(PyObject *module) {
    static PyMethodDef methods[] = {{"register", py_register, METH_VARARGS, NULL}, {0}};
    PyObject *all =
        (handle_attribute = PyUnicode_InternFromString("handle")) ? PyList_New(0) : NULL;
    for (size_t index = 0; all && builtin_records(index); index++) {
        PyObject *addresses = PyList_New(0);
        for (int k = 0; addresses && k < ISAS; k++)
            append(&addresses, PyLong_FromVoidPtr((void *)builtin_records(index)[k]));
        append(&all, addresses);
    }
    bool added = PyModule_AddObjectRef(module, "BUILTIN_RECORDS", all) == 0 &&
                 PyModule_AddFunctions(module, methods) == 0;
    Py_XDECREF(all);
    return added;
}
