#include "python/operations.h"

#include "ops/list.h"

/* From the name of each scan and reduction to its place in the list. */
static PyObject *places;

bool index_operations(void) {
    places = PyDict_New();
    const scan_op *op;
    for (size_t index = 0; places && (op = operation_at(index)); index++) {
        PyObject *place = PyLong_FromSize_t(index);
        if (!place || PyDict_SetItemString(places, op->name, place) < 0 ||
            (op->reduction && PyDict_SetItemString(places, op->reduction, place) < 0))
            Py_CLEAR(places);
        Py_XDECREF(place);
    }
    return places;
}

const scan_op *find_operation(PyObject *name) {
    PyObject *place = PyDict_GetItemWithError(places, name);
    if (!place && !PyErr_Occurred())
        PyErr_Format(PyExc_ValueError, "ascan has no operation %R", name);
    return place ? operation_at(PyLong_AsSize_t(place)) : NULL;
}

/* What the package needs of a record, as the fields of its Record. */
static PyObject *describe_operation(const scan_op *op) {
    static const char *const kinds[] = {
        [ARGUMENT_OPERAND] = "operand", [ARGUMENT_SETTING] = "setting", [ARGUMENT_COUNT] = "count",
        [ARGUMENT_CAPACITY] = "count",  [ARGUMENT_SIZE] = "count",      [ARGUMENT_REAL] = "real",
        [ARGUMENT_FLAG] = "flag"};
    PyObject *arguments = PyDict_New();
    for (int k = 0; arguments && k < MAX_ARGUMENTS && op->arguments[k].name; k++) {
        PyObject *kind = PyUnicode_FromString(kinds[op->arguments[k].kind]);
        if (!kind || PyDict_SetItemString(arguments, op->arguments[k].name, kind) < 0)
            Py_CLEAR(arguments);
        Py_XDECREF(kind);
    }
    return Py_BuildValue(
        "ssNNNNzszNN", op->name, op->operand, arguments, PyBool_FromLong(op->may_lack),
        PyBool_FromLong(op->gives_int64),
        PyBool_FromLong(op->element_type(FORMAT_I64, (setting_types){0}) == FORMAT_I64),
        op->reduction, op->times.kinds ? op->times.kinds : "", op->duration,
        PyBool_FromLong(op->is_paired), PyBool_FromLong(op->is_window));
}

bool add_records(PyObject *module) {
    PyObject *records = PyList_New(0);
    for (size_t index = 0; records && operation_at(index); index++) {
        PyObject *record = describe_operation(operation_at(index));
        if (!record || PyList_Append(records, record) < 0)
            Py_CLEAR(records);
        Py_XDECREF(record);
    }
    bool added = PyModule_AddObjectRef(module, "RECORDS", records) == 0;
    Py_XDECREF(records);
    return added;
}
