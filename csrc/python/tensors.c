#include "python/tensors.h"

#include "parallel/pages.h"
#include "python/dlpack.h"

/* From the adapter, once it has been imported. _core.pyi describes them. */
static PyTypeObject *_Atomic tensor_class;
static PyObject *can_view, *empty_like, *empty;

static _Thread_local PyObject *models;

static PyObject *py_use_tensors(PyObject *Py_UNUSED(module), PyObject *args) {
    PyTypeObject *class;
    if (!PyArg_ParseTuple(args, "O!OOO", &PyType_Type, &class, &can_view, &empty_like, &empty))
        return NULL;
    Py_INCREF(args); /* which keeps them */
    tensor_class = class;
    return Py_NewRef(Py_None);
}

PyObject *view_arguments(holder *held, const array_arguments *given, array_arguments *views) {
    if (!tensor_class || !PyObject_TypeCheck(given->input[0], tensor_class))
        return Py_None;
    *views = *given;
    PyObject **places[MAX_OPERANDS + FRAME_FIELDS], *tensors = hold(held, PyList_New(0));
    int count = 0;
    for (int k = 0; tensors && k < MAX_OPERANDS + FRAME_FIELDS; k++) {
        PyObject **place = k < MAX_OPERANDS ? &views->input[k] : &views->frame[k - MAX_OPERANDS];
        if (!PyObject_TypeCheck(*place, tensor_class))
            continue;
        if (PyList_Append(tensors, *place) < 0)
            return NULL;
        places[count++] = place;
    }
    PyObject *answer =
        tensors ? hold(held, PyObject_CallFunctionObjArgs(can_view, tensors, NULL)) : NULL;
    if (answer != Py_True)
        return answer ? Py_None : NULL;
    while (count--)
        if (!(*places[count] = hold(held, view_tensor(*places[count]))))
            return NULL;
    return tensors;
}

PyObject *allocate_like(PyObject *tensors) {
    PyObject *earlier = models;
    models = tensors;
    return earlier;
}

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
    PyObject *tensors = models;
    if (!tensors)
        return new_array(held, model, s, type);
    models = NULL;
    PyObject *first = PyList_GetItem(tensors, 0), *sizes, *tensor = NULL;
    if (PyArray_BASE(model) == first && PyArray_DESCR(model) == type &&
        PyArray_NDIM(model) == s->rank &&
        PyArray_CompareLists(PyArray_DIMS(model), s->sizes, s->rank))
        tensor = PyObject_CallFunctionObjArgs(empty_like, first, NULL);
    else if (first && (sizes = shape_tuple(held, s)))
        tensor = PyObject_CallFunctionObjArgs(empty, tensors, sizes, type, NULL);
    return hold(held, view_new_tensor(hold(held, tensor)));
}

static PyObject *py_allocating(PyObject *Py_UNUSED(module), PyObject *const *args,
                               Py_ssize_t count) {
    if (count != 3 || !tensor_class || PyList_Size(args[0]) < 1 || !PyTuple_Check(args[2]))
        return PyErr_Format(PyExc_TypeError, "this takes tensors, a function and its arguments");
    PyObject *earlier = allocate_like(args[0]);
    PyObject *result = PyObject_Call(args[1], args[2], NULL);
    allocate_like(earlier);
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

PyMethodDef tensor_methods[] = {
    {"use_tensors", py_use_tensors, METH_VARARGS, NULL},
    {"allocating", FASTCALL(py_allocating), NULL},
    {"views", py_views, METH_O, NULL},
    {"view_new", py_view_new, METH_O, NULL},
    {0},
};
