#include "python/keys.h"

#include "base/control.h"
#include "keys/numbering.h"
#include "python/arrays.h"
#include "python/faults.h"
#include "python/numbers.h"

static bool number_words(PyArrayObject *keys, format f, numbering *n) {
    dimension room;
    space line = space_of_line(&room, PyArray_DIM(keys, 0), SLOT_X, PyArray_STRIDE(keys, 0));
    view v = {{PyArray_BYTES(keys), f, f, PyArray_ISBYTESWAPPED(keys)}, &line, SLOT_X, 0};
    PyThreadState *released = release_gil_for(PyArray_DIM(keys, 0));
    bool has_memory = number_keys(&v, PyArray_DIM(keys, 0), n);
    if (released)
        PyEval_RestoreThread(released);
    return has_memory || PyErr_NoMemory();
}

/* The package's function from a key to what it means. It is set once, on import. */
static PyObject *value_of;

PyObject *py_use_value_of(PyObject *Py_UNUSED(module), PyObject *function) {
    value_of = Py_NewRef(function);
    return Py_NewRef(Py_None);
}

PyObject *call_value_of(PyObject *key) { return PyObject_CallFunctionObjArgs(value_of, key, NULL); }

static bool compares_by_value(PyObject *key, bool is_part) {
    if (PyUnicode_CheckExact(key) || PyLong_CheckExact(key) || PyBytes_CheckExact(key) ||
        PyBool_Check(key) || key == Py_None)
        return true;
    if (PyFloat_CheckExact(key))
        return !isnan(PyFloat_AsDouble(key));
    bool is_own = !is_part && PyTuple_CheckExact(key);
    for (Py_ssize_t k = 0; is_own && k < PyTuple_Size(key); k++)
        is_own = compares_by_value(PyTuple_GetItem(key, k), true);
    return is_own;
}

bool is_own_value(PyObject *key) { return compares_by_value(key, false); }

/* The value's number in `numbers`, to which a new one is added. */
static ptrdiff_t number_value(PyObject *numbers, PyObject *value) {
    PyObject *number = PyDict_GetItemWithError(numbers, value);
    if (number || PyErr_Occurred())
        return number ? PyLong_AsSsize_t(number) : -1;
    ptrdiff_t next = PyDict_Size(numbers);
    bool is_added =
        (number = PyLong_FromSsize_t(next)) && PyDict_SetItem(numbers, value, number) == 0;
    Py_XDECREF(number);
    return is_added ? next : -1;
}

/* `plain` is the last type of which `value_of` has given a key back unchanged, as it does a date or
 * a UUID. Such a key needs no second call once it is known. */
static ptrdiff_t number_object(holder *held, PyObject *numbers, PyObject *key,
                               PyTypeObject **plain) {
    PyObject *known = Py_TYPE(key) == *plain ? PyDict_GetItem(numbers, key) : NULL;
    if (known)
        return PyLong_AsSsize_t(known);
    bool is_own = is_own_value(key);
    PyObject *value = is_own ? Py_NewRef(key) : call_value_of(key);
    if (!value)
        return -1;
    if (value == key && !is_own)
        *plain = Py_TYPE(key);
    ptrdiff_t code = number_value(numbers, value);
    Py_DECREF(value);
    if (code < 0)
        reword(held, PyExc_TypeError, PyExc_TypeError, "by", "must hold keys that can be hashed");
    return code;
}

static bool number_objects(holder *held, PyObject *keys, ptrdiff_t length, numbering *n) {
    PyArrayObject *array = PyArray_Check(keys) ? (PyArrayObject *)keys : NULL;
    PyObject *numbers = hold(held, PyDict_New());
    PyTypeObject *plain = NULL;
    for (ptrdiff_t at = 0; numbers && at < length; at++) {
        PyObject *key = array ? PyArray_GETITEM(array, PyArray_GETPTR1(array, at))
                              : PySequence_GetItem(keys, at);
        ptrdiff_t code = key ? number_object(held, numbers, key, &plain) : -1;
        Py_XDECREF(key);
        if (code < 0)
            return false;
        /* Even a key whose hash changes must not skip a number. */
        n->codes[at] = smaller(code, n->groups);
        if (code < n->groups)
            continue;
        if (!reserve_groups(n, 1))
            return PyErr_NoMemory();
        n->firsts[n->groups++] = at;
    }
    return numbers;
}

static PyObject *factorize(holder *held, PyObject *keys, numbering *n) {
    PyArrayObject *array = PyArray_Check(keys) ? (PyArrayObject *)keys : NULL;
    ptrdiff_t length = array && PyArray_NDIM(array) != 1 ? -1 : PyObject_Length(keys);
    if (length < 0)
        return PyErr_Format(PyExc_ValueError, "by must be 1-D, but has shape %S",
                            array ? tuple_of_sizes(held, array) : Py_None);
    PyArrayObject *numbers = new_line(held, length, FORMAT_I32);
    if (!numbers)
        return NULL;
    n->codes = PyArray_DATA(numbers);
    format f = array ? stored_format(array) : NO_FORMAT;
    bool has_words = f != NO_FORMAT && domain_of(f) != COMPLEX;
    if (!(has_words ? number_words(array, f, n) : number_objects(held, keys, length, n)))
        return NULL;
    if (n->groups > MAX_GROUPS)
        return PyErr_Format(PyExc_ValueError, "by has more than %d groups", MAX_GROUPS);
    PyArrayObject *firsts = new_line(held, n->groups, FORMAT_I64);
    if (!firsts)
        return NULL;
    if (n->groups)
        memcpy(PyArray_DATA(firsts), n->firsts, PyArray_NBYTES(firsts));
    PyArray_CLEARFLAGS(numbers, NPY_ARRAY_WRITEABLE);
    return hold(held, PyTuple_Pack(2, numbers, firsts));
}

PyObject *py_factorize(PyObject *Py_UNUSED(module), PyObject *keys) {
    holder held;
    held.count = 0;
    float_state saved = float_state_reset();
    numbering n = {0};
    PyObject *result = factorize(&held, keys, &n);
    free(n.firsts);
    float_state_restore(&saved);
    return release(&held, result);
}

static const char orders_name[] = "ascan orders";

static void destroy_orders(PyObject *capsule) {
    kept_orders *orders = PyCapsule_GetPointer(capsule, orders_name);
    free(orders->forward);
    free(orders->backward);
    free(orders);
}

PyObject *py_new_orders(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    kept_orders *orders = calloc(1, sizeof *orders);
    PyObject *capsule =
        orders ? PyCapsule_New(orders, orders_name, destroy_orders) : PyErr_NoMemory();
    if (!capsule)
        free(orders);
    return capsule;
}

kept_orders *orders_in(PyObject *capsule) {
    return PyCapsule_IsValid(capsule, orders_name) ? PyCapsule_GetPointer(capsule, orders_name)
                                                   : NULL;
}
