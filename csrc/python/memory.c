#include "python/memory.h"

#include "parallel/pages.h"
#include "python/arguments.h"
#include "python/dlpack.h"

/* The arguments of `allocating`. */
enum { EMPTY_LIKE, EMPTY, TENSORS, FUNCTION, ARGUMENTS, ALLOCATING_ARGUMENTS };

/* Those, until a result has been made with them. */
static _Thread_local PyObject *const *allocator;

static PyObject *view_new_tensor(PyObject *tensor) {
    PyObject *array = tensor ? view_tensor(tensor) : NULL;
    if (array && !PyArray_Check(array)) {
        Py_DECREF(array);
        return PyErr_Format(PyExc_TypeError, "a new result must be a tensor");
    }
    if (array)
        prefer_huge_pages(PyArray_BYTES((PyArrayObject *)array),
                          PyArray_NBYTES((PyArrayObject *)array));
    return array;
}

PyArrayObject *new_result(holder *held, PyArrayObject *model, const shape *s, PyArray_Descr *type) {
    PyObject *const *given = allocator;
    if (!given)
        return new_array(held, model, s, type);
    allocator = NULL;
    PyObject *first = PyList_GetItem(given[TENSORS], 0), *sizes, *tensor = NULL;
    if (PyArray_BASE(model) == first && PyArray_DESCR(model) == type &&
        PyArray_NDIM(model) == s->rank &&
        PyArray_CompareLists(PyArray_DIMS(model), s->sizes, s->rank))
        tensor = PyObject_CallFunctionObjArgs(given[EMPTY_LIKE], first, NULL);
    else if (first && (sizes = shape_tuple(held, s)))
        tensor = PyObject_CallFunctionObjArgs(given[EMPTY], given[TENSORS], sizes, type, NULL);
    return hold(held, view_new_tensor(hold(held, tensor)));
}

static PyObject *py_allocating(PyObject *Py_UNUSED(module), PyObject *const *args,
                               Py_ssize_t count) {
    if (count != ALLOCATING_ARGUMENTS || !PyTuple_Check(args[ARGUMENTS]) ||
        PyList_Size(args[TENSORS]) < 1)
        return PyErr_Format(PyExc_TypeError, "this takes two functions, some tensors and a call");
    allocator = args;
    PyObject *result = PyObject_Call(args[FUNCTION], args[ARGUMENTS], NULL);
    allocator = NULL;
    return result;
}

static PyObject *py_view_new(PyObject *Py_UNUSED(module), PyObject *tensor) {
    return view_new_tensor(tensor);
}

static PyObject *py_views(PyObject *Py_UNUSED(module), PyObject *values) {
    holder held;
    held.count = 0;
    PyObject *given = PyTuple_Check(values) ? values : hold(&held, PySequence_Tuple(values));
    PyObject *items[MAX_OPERANDS];
    Py_ssize_t count = given ? PyTuple_Size(given) : 0, viewed = 0;
    bool goes_on = given && (count <= MAX_OPERANDS || FAIL(PyExc_ValueError, "that is too many"));
    for (Py_ssize_t k = 0; goes_on && k < count; k++) {
        items[k] = PyTuple_GetItem(given, k);
        if (is_plain(items[k]))
            continue;
        items[k] = hold(&held, view_tensor(items[k]));
        goes_on = items[k] != NULL;
        viewed++;
    }
    if (!goes_on || !viewed)
        return release(&held, goes_on ? values : NULL);
    return release(&held, Py_TYPE(values) == frame_class ? new_frame(&held, items)
                                                         : hold(&held, new_tuple_of(items, count)));
}

PyMethodDef memory_methods[] = {
    {"allocating", FASTCALL(py_allocating), NULL},
    {"views", py_views, METH_O, NULL},
    {"view_new", py_view_new, METH_O, NULL},
    {0},
};
