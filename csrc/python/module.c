/* The extension module, and its settings. */
#define IMPORTS_NUMPY
#include "python/binding.h"

#include "base/control.h"
#include "parallel/parallel.h"
#include "python/arrays.h"
#include "python/arrow.h"
#include "python/checks.h"
#include "python/dispatcher.h"
#include "python/entries.h"
#include "python/kernel.h"
#include "python/keys.h"
#include "python/lags.h"
#include "python/operations.h"
#include "python/state/class.h"
#include "python/state/keys.h"
#include "python/tensors.h"
#include "python/users.h"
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

static PyObject *py_with_default_floats(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *rest = PyTuple_GetSlice(args, 1, PyTuple_Size(args)),
             *function = PyTuple_GetItem(args, 0);
    float_state saved = float_state_reset();
    PyObject *result = rest && function ? PyObject_Call(function, rest, NULL) : NULL;
    float_state_restore(&saved);
    Py_XDECREF(rest);
    return result;
}

static PyMethodDef methods[] = {
    {"dispatcher", py_dispatcher, METH_VARARGS, NULL},
    {"use_classes", py_use_classes, METH_VARARGS, NULL},
    {"are_plain", FASTCALL(py_are_plain), NULL},
    {"with_default_floats", py_with_default_floats, METH_VARARGS, NULL},
    {"factorize", py_factorize, METH_O, NULL},
    {"new_orders", py_new_orders, METH_NOARGS, NULL},
    {"use_value_of", py_use_value_of, METH_O, NULL},
    {"use_as_element", py_use_as_element, METH_O, NULL},
    {"use_readers", py_use_readers, METH_VARARGS, NULL},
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
        !intern_names())
        return NULL;

    runtime_init();
    PyObject *module = PyModule_Create(&definition);
#ifdef Py_GIL_DISABLED
    if (module)
        PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
    PyMethodDef *tables[] = {reduction_methods, binary_methods, check_methods,
                             tensor_methods,    arrow_methods,  users_methods};
    for (size_t k = 0; module && k < sizeof tables / sizeof *tables; k++)
        if (PyModule_AddFunctions(module, tables[k]) < 0)
            Py_CLEAR(module);
    if (module && add_operations(module) && add_kernel_class(module) && add_state_class(module) &&
        PyModule_AddIntConstant(module, "TILE", TILE) == 0 &&
        PyModule_AddIntConstant(module, "MAX_THREADS", MAX_THREADS) == 0 &&
        PyModule_AddObjectRef(module, "OPENMP", has_openmp() ? Py_True : Py_False) == 0)
        return module;
    Py_XDECREF(module);
    return NULL;
}
