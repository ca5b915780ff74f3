/* The extension module, and its settings. */
#define IMPORTS_NUMPY
#include "python/binding.h"

#include "parallel/parallel.h"
#include "python/arrays.h"
#include "python/checks.h"
#include "python/entries.h"
#include "python/keys.h"
#include "python/memory.h"
#include "python/operations.h"
#include "python/store.h"
#include "scan/tree/kernels.h"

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
    return PyUnicode_FromString(supported_isa(isa.index));
}

static PyObject *py_set_isa(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name;
    if (!PyArg_ParseTuple(args, "s", &name) ||
        !(select_isa(name) || FAIL(PyExc_ValueError, "this CPU cannot run %s", name)))
        return NULL;
    return Py_NewRef(Py_None);
}

static PyObject *py_get_threads(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    return PyLong_FromLong(thread_count());
}

static PyObject *set_count(PyObject *args, int least, void (*setter)(int)) {
    int count;
    if (!PyArg_ParseTuple(args, "i", &count) ||
        !((least <= count && count <= MAX_THREADS) ||
          FAIL(PyExc_ValueError, "%d is out of range", count)))
        return NULL;
    setter(count);
    return Py_NewRef(Py_None);
}

static PyObject *py_set_threads(PyObject *Py_UNUSED(module), PyObject *args) {
    return set_count(args, 0, set_thread_count);
}

static PyObject *py_set_cpu_quota(PyObject *Py_UNUSED(module), PyObject *args) {
    return set_count(args, 1, set_cpu_quota);
}

static PyObject *py_set_eager(PyObject *Py_UNUSED(module), PyObject *flag) {
    set_eager(flag == Py_True);
    return Py_NewRef(Py_None);
}

static PyObject *py_set_alone(PyObject *Py_UNUSED(module), PyObject *flag) {
    return PyBool_FromLong(set_alone(flag == Py_True));
}

static bool are_plain(PyObject *const *values, Py_ssize_t count) {
    for (Py_ssize_t i = 0; i < count; i++)
        if (!is_plain(values[i]))
            return false;
    return true;
}

static PyObject *py_are_plain(PyObject *Py_UNUSED(module), PyObject *const *args,
                              Py_ssize_t count) {
    return Py_NewRef(are_plain(args, count) ? Py_True : Py_False);
}

static PyObject *py_suits_core(PyObject *Py_UNUSED(module), PyObject *const *args,
                               Py_ssize_t count) {
    bool suits = count && args[0] == Py_None;
    for (Py_ssize_t i = 1; suits && i < count; i++)
        suits =
            args[i] == Py_None ||
            (PyArray_CheckExact(args[i]) && array_format((PyArrayObject *)args[i]) != NO_FORMAT) ||
            PyFloat_CheckExact(args[i]) || PyLong_CheckExact(args[i]);
    return Py_NewRef(suits ? Py_True : Py_False);
}

static PyObject *py_reset_floats(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    float_state saved = float_state_reset();
    return PyBytes_FromStringAndSize((char *)&saved, sizeof saved);
}

static PyObject *py_restore_floats(PyObject *Py_UNUSED(module), PyObject *bytes) {
    float_state saved;
    if (PyBytes_Size(bytes) != sizeof saved)
        return PyErr_Format(PyExc_ValueError, "that is no floating-point state");
    memcpy(&saved, PyBytes_AsString(bytes), sizeof saved);
    float_state_restore(&saved);
    return Py_NewRef(Py_None);
}

static PyMethodDef methods[] = {
    {"scan", FASTCALL(py_scan), NULL},
    {"explain", FASTCALL(py_explain), NULL},
    {"check_scan", FASTCALL(py_check_scan), NULL},
    {"reduce", FASTCALL(py_reduce), NULL},
    {"binary", FASTCALL(py_binary), NULL},
    {"are_plain", FASTCALL(py_are_plain), NULL},
    {"suits_core", FASTCALL(py_suits_core), NULL},
    {"reset_floats", py_reset_floats, METH_NOARGS, NULL},
    {"restore_floats", py_restore_floats, METH_O, NULL},
    {"factorize", py_factorize, METH_O, NULL},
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

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "ascan._core", .m_size = -1,
                                     .m_methods = methods};
    if (PyArray_ImportNumPyAPI() < 0 || PyUFunc_ImportUFuncAPI() < 0 || !find_types() ||
        !index_operations())
        return NULL;

    runtime_init();
    PyObject *module = PyModule_Create(&definition);
#ifdef Py_GIL_DISABLED
    if (module)
        PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
    if (module && PyModule_AddFunctions(module, check_methods) == 0 &&
        PyModule_AddFunctions(module, store_methods) == 0 &&
        PyModule_AddFunctions(module, memory_methods) == 0 && add_records(module) &&
        PyModule_AddIntConstant(module, "TILE", TILE) == 0 &&
        PyModule_AddIntConstant(module, "MAX_THREADS", MAX_THREADS) == 0 &&
        PyModule_AddObjectRef(module, "OPENMP", has_openmp() ? Py_True : Py_False) == 0)
        return module;
    Py_XDECREF(module);
    return NULL;
}
