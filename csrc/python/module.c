/* The extension module, and its settings. */
#define IMPORTS_NUMPY
#include "python/binding.h"

#include "isa/isa.h"
#include "parallel/parallel.h"
#include "python/binary.h"
#include "python/scan.h"

static PyObject *py_isas(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    PyObject *names = PyList_New(0);
    for (int index = 0; names && supported_isa(index); index++) {
        PyObject *name = PyUnicode_FromString(supported_isa(index));
        if (!name || PyList_Append(names, name) < 0)
            Py_CLEAR(names);
        Py_XDECREF(name);
    }
    return names;
}

static PyObject *py_get_isa(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    return PyUnicode_FromString(selected_isa());
}

static PyObject *py_set_isa(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name;
    if (!PyArg_ParseTuple(args, "s", &name) ||
        !(select_isa(name) || refuse("an unsupported instruction set")))
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *py_get_threads(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    return PyLong_FromLong(thread_count());
}

static PyObject *set_count(PyObject *args, int least, void (*setter)(int)) {
    int count;
    if (!PyArg_ParseTuple(args, "i", &count) ||
        !((least <= count && count <= MAX_THREADS) || refuse("a count out of range")))
        return NULL;
    setter(count);
    Py_RETURN_NONE;
}

static PyObject *py_set_threads(PyObject *Py_UNUSED(module), PyObject *args) {
    return set_count(args, 0, set_thread_count);
}

static PyObject *py_set_cpu_quota(PyObject *Py_UNUSED(module), PyObject *args) {
    return set_count(args, 1, set_cpu_quota);
}

static PyObject *py_set_eager(PyObject *Py_UNUSED(module), PyObject *flag) {
    set_eager(flag == Py_True);
    Py_RETURN_NONE;
}

static PyObject *py_set_alone(PyObject *Py_UNUSED(module), PyObject *flag) {
    return PyBool_FromLong(set_alone(flag == Py_True));
}

static PyObject *py_new_like(PyObject *Py_UNUSED(module), PyObject *args) {
    PyArrayObject *model;
    PyObject *dtype, *sizes;
    npy_intp shape[MAX_RANK];
    if (!PyArg_ParseTuple(args, "O!OO!", &PyArray_Type, &model, &sizes, &PyArrayDescr_Type, &dtype))
        return NULL;
    int rank = PyArray_IntpFromSequence(sizes, shape, MAX_RANK);
    if (rank < 0) /* a size that no intp can hold */
        return too_large();
    return new_like(model, smaller(rank, MAX_RANK), shape, dtype);
}

#define FASTCALL(function) (PyCFunction)(void (*)(void))(function), METH_FASTCALL

static PyMethodDef methods[] = {
    {"scan", py_scan, METH_VARARGS, NULL},
    {"scan_plain", FASTCALL(py_scan_plain), NULL},
    {"binary_plain", FASTCALL(py_binary_plain), NULL},
    {"set_routes", py_set_routes, METH_VARARGS, NULL},
    {"plan_scan", py_plan_scan, METH_VARARGS, NULL},
    {"cursor_planes", py_cursor_planes, METH_VARARGS, NULL},
    {"reduce", py_reduce, METH_VARARGS, NULL},
    {"binary", FASTCALL(py_binary), NULL},
    {"new_like", py_new_like, METH_VARARGS, NULL},
    {"isas", py_isas, METH_NOARGS, NULL},
    {"get_isa", py_get_isa, METH_NOARGS, NULL},
    {"set_isa", py_set_isa, METH_VARARGS, NULL},
    {"get_threads", py_get_threads, METH_NOARGS, NULL},
    {"set_threads", py_set_threads, METH_VARARGS, NULL},
    {"set_cpu_quota", py_set_cpu_quota, METH_VARARGS, NULL},
    {"set_alone", py_set_alone, METH_O, NULL},
    {"set_eager", py_set_eager, METH_O, NULL},
    {0},
};

/* Adds a dict from each name to its index. */
static bool add_numbering(PyObject *module, const char *attribute, const char *const *names,
                          int count) {
    PyObject *numbers = PyDict_New();
    for (int index = 0; numbers && index < count; index++) {
        PyObject *number = PyLong_FromLong(index);
        if (!number || (names[index] && PyDict_SetItemString(numbers, names[index], number) < 0))
            Py_CLEAR(numbers);
        Py_XDECREF(number);
    }
    bool added = PyModule_AddObjectRef(module, attribute, numbers) == 0;
    Py_XDECREF(numbers);
    return added;
}

static bool find_bfloat16(void) {
    PyObject *ml_dtypes = PyImport_ImportModule("ml_dtypes");
    bfloat16_type =
        ml_dtypes ? (PyTypeObject *)PyObject_GetAttrString(ml_dtypes, "bfloat16") : NULL;
    Py_XDECREF(ml_dtypes);
    return bfloat16_type;
}

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "ascan._core", .m_size = -1,
                                     .m_methods = methods};
    if (PyArray_ImportNumPyAPI() < 0 || PyUFunc_ImportUFuncAPI() < 0 || !find_bfloat16())
        return NULL;

    parallel_init();
    PyObject *module = PyModule_Create(&definition);
    if (module && add_numbering(module, "SCANS", scan_names, SCANS) &&
        add_numbering(module, "BINARIES", binary_names, BINARIES) &&
        PyModule_AddIntConstant(module, "TILE", TILE) == 0 &&
        PyModule_AddIntConstant(module, "MAX_THREADS", MAX_THREADS) == 0 &&
        PyModule_AddObjectRef(module, "OPENMP", has_openmp() ? Py_True : Py_False) == 0)
        return module;
    Py_XDECREF(module);
    return NULL;
}
