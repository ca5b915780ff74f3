#include "python/store.h"

#include "keys/store.h"
#include "python/arrays.h"
#include "python/keys.h"

static const char capsule_name[] = "ascan store";

static void destroy(PyObject *capsule) {
    row_store *store = PyCapsule_GetPointer(capsule, capsule_name);
    store_free(store);
    free(store);
}

static PyObject *py_new_store(PyObject *Py_UNUSED(module), PyObject *width) {
    ptrdiff_t words = PyLong_AsSsize_t(width);
    if (words < 0)
        return PyErr_Format(PyExc_ValueError, "a store needs a width from 0");
    row_store *store = malloc(sizeof *store);
    PyObject *capsule =
        store && store_init(store, words) ? PyCapsule_New(store, capsule_name, destroy) : NULL;
    if (capsule)
        return capsule;
    if (store)
        store_free(store);
    free(store);
    return PyErr_NoMemory();
}

typedef struct {
    holder held;
    row_store *store;
    const int64_t *keys;
    ptrdiff_t count;
} store_call;

static bool read_store_call(store_call *c, PyObject *const *args, Py_ssize_t given, int wanted) {
    c->held.count = 0;
    if (!check_count(given, wanted) || !(c->store = PyCapsule_GetPointer(args[0], capsule_name)))
        return false;
    PyArrayObject *keys = hold(&c->held, PyArray_FROM_OTF(args[1], NPY_INT64, NPY_ARRAY_IN_ARRAY));
    if (keys)
        c->keys = PyArray_DATA(keys), c->count = PyArray_SIZE(keys);
    return keys;
}

static PyArrayObject *new_rows(holder *held, ptrdiff_t count, ptrdiff_t width) {
    shape s;
    s.rank = 2, s.sizes[0] = count, s.sizes[1] = width;
    return new_like(held, NULL, &s, FORMAT_I64);
}

static PyObject *py_fetch_rows(PyObject *Py_UNUSED(module), PyObject *const *args,
                               Py_ssize_t count) {
    store_call c;
    PyArrayObject *rows =
        read_store_call(&c, args, count, 2) ? new_rows(&c.held, c.count, c.store->width) : NULL;
    if (rows)
        fetch_rows(c.store, c.keys, c.count, PyArray_DATA(rows));
    return release(&c.held, rows);
}

static bool put(store_call *c, PyObject *given) {
    PyArrayObject *rows = hold(&c->held, PyArray_FROM_OF(given, NPY_ARRAY_IN_ARRAY));
    if (!rows)
        return false;
    if (PyArray_NBYTES(rows) != c->count * c->store->width * (ptrdiff_t)sizeof(int64_t))
        return FAIL(PyExc_ValueError, "the stream's state has the wrong size");
    return put_rows(c->store, c->keys, c->count, PyArray_DATA(rows)) || PyErr_NoMemory();
}

static PyObject *py_put_rows(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    store_call c;
    return release(&c.held,
                   read_store_call(&c, args, count, 3) && put(&c, args[2]) ? Py_None : NULL);
}

static PyObject *py_remove_rows(PyObject *Py_UNUSED(module), PyObject *const *args,
                                Py_ssize_t count) {
    store_call c;
    bool is_read = read_store_call(&c, args, count, 2);
    if (is_read)
        remove_rows(c.store, c.keys, c.count);
    return release(&c.held, is_read ? Py_None : NULL);
}

static PyObject *py_all_rows(PyObject *Py_UNUSED(module), PyObject *capsule) {
    holder held = {0};
    const row_store *store = PyCapsule_GetPointer(capsule, capsule_name);
    PyArrayObject *rows = store ? new_rows(&held, store->table.count, 1 + store->width) : NULL;
    if (rows && PyArray_SIZE(rows))
        memcpy(PyArray_DATA(rows), store->rows, PyArray_NBYTES(rows));
    return release(&held, rows);
}

PyMethodDef store_methods[] = {
    {"new_store", py_new_store, METH_O, NULL},
    {"fetch_rows", FASTCALL(py_fetch_rows), NULL},
    {"put_rows", FASTCALL(py_put_rows), NULL},
    {"remove_rows", FASTCALL(py_remove_rows), NULL},
    {"all_rows", py_all_rows, METH_O, NULL},
    {"new_orders", py_new_orders, METH_NOARGS, NULL},
    {"use_value_of", py_use_value_of, METH_O, NULL},
    {0},
};
