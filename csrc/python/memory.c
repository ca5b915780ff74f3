#include "python/memory.h"

#include "parallel/pages.h"

/* The first two arguments of `allocating`, until they have been used. */
static _Thread_local PyObject *const *allocator;

PyArrayObject *new_result(holder *held, PyArrayObject *model, const shape *s, PyArray_Descr *type) {
    PyObject *const *given = allocator;
    if (!given)
        return new_array(held, model, s, type);
    allocator = NULL;
    PyObject *sizes = shape_tuple(held, s);
    return sizes ? hold(held, PyObject_CallFunctionObjArgs(given[0], given[1], sizes, type, NULL))
                 : NULL;
}

static PyObject *py_allocating(PyObject *Py_UNUSED(module), PyObject *const *args,
                               Py_ssize_t count) {
    if (count != 4 || !PyTuple_Check(args[3]))
        return PyErr_Format(PyExc_TypeError, "this takes three arguments and a tuple");
    allocator = args;
    PyObject *result = PyObject_Call(args[2], args[3], NULL);
    allocator = NULL;
    return result;
}

static PyObject *py_view_memory(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *owner, *sizes, *steps;
    PyArray_Descr *type;
    unsigned long long address;
    int is_new;
    if (!PyArg_ParseTuple(args, "OKO!O!O!p", &owner, &address, &PyTuple_Type, &sizes, &PyTuple_Type,
                          &steps, &PyArrayDescr_Type, &type, &is_new))
        return NULL;
    npy_intp dims[MAX_RANK], strides[MAX_RANK];
    Py_ssize_t rank = PyTuple_Size(sizes);
    if (rank > MAX_RANK || rank != PyTuple_Size(steps))
        return PyErr_Format(PyExc_ValueError, "an array may have at most %d dimensions", MAX_RANK);
    for (int d = 0; d < rank; d++) {
        dims[d] = PyLong_AsSsize_t(PyTuple_GetItem(sizes, d));
        strides[d] = (size_t)PyLong_AsSsize_t(PyTuple_GetItem(steps, d)) * PyDataType_ELSIZE(type);
    }
    if (PyErr_Occurred())
        return NULL;
    /* An empty tensor may have no address, for which NumPy would allocate. */
    static _Alignas(MAX_ITEM_SIZE) char nowhere[MAX_ITEM_SIZE];
    char *data = address ? (char *)(uintptr_t)address : nowhere;
    Py_INCREF((PyObject *)type);
    PyArrayObject *array = (PyArrayObject *)PyArray_NewFromDescr(
        &PyArray_Type, type, rank, dims, strides, data, NPY_ARRAY_WRITEABLE, NULL);
    if (array && PyArray_SetBaseObject(array, Py_NewRef(owner)) < 0)
        Py_CLEAR(array);
    if (array && is_new)
        prefer_huge_pages(data, PyArray_NBYTES(array));
    return (PyObject *)array;
}

PyMethodDef memory_methods[] = {
    {"allocating", FASTCALL(py_allocating), NULL},
    {"view_memory", py_view_memory, METH_VARARGS, NULL},
    {0},
};
