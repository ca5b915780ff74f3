/* What the files of the extension module share.
 *
 * The binding reads and checks every argument of a call on arrays, and words the errors. A function
 * that returns false, NULL or a negative number has set an exception, unless it says otherwise.
 * Python.h must come before any header of the system, and so this one first. */
#pragma once

/* Free-threaded Python has no limited API. */
#include <pyconfig.h>
#ifndef Py_GIL_DISABLED
#define Py_LIMITED_API 0x030A0000
#endif
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL ascan_array_api
#define PY_UFUNC_UNIQUE_SYMBOL ascan_ufunc_api
#ifndef IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#define NO_IMPORT_UFUNC
#endif
#include <numpy/arrayobject.h>
#include <numpy/ufuncobject.h>

#include "array/lines.h"

/* Raises, with PyErr_Format's arguments, and is false. */
#define FAIL(...) (PyErr_Format(__VA_ARGS__), false)

/* For a PyMethodDef. */
#define FASTCALL(function) (PyCFunction)(void (*)(void))(function), METH_FASTCALL

/* The references that a call owns, and lets go together at its end. */
typedef struct {
    int count;
    PyObject *objects[128];
} holder;

/* Takes over a new reference, or NULL, and returns it. */
INLINE void *hold(holder *h, void *object) { return h->objects[h->count++] = object; }

/* Returns `result`, which outlives the holder. */
INLINE PyObject *release(holder *h, void *result) {
    Py_XINCREF((PyObject *)result);
    while (h->count--)
        Py_XDECREF(h->objects[h->count]);
    return result;
}

INLINE bool check_count(Py_ssize_t given, int wanted) {
    return given == wanted || FAIL(PyExc_TypeError, "this takes %d arguments", wanted);
}

INLINE PyObject *new_tuple_of(PyObject *const items[], int count) {
    PyObject *tuple = PyTuple_New(count);
    for (int k = 0; tuple && k < count; k++)
        PyTuple_SetItem(tuple, k, Py_NewRef(items[k]));
    return tuple;
}

/* By an interned name, since the interpreter's cache of attributes keeps each name that it meets.
 */
INLINE PyObject *get_attribute(PyObject *object, const char *name) {
    PyObject *interned = PyUnicode_InternFromString(name);
    PyObject *found = interned ? PyObject_GetAttr(object, interned) : NULL;
    Py_XDECREF(interned);
    return found;
}
