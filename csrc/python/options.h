/* A kernel is an operation with its options, which are read and checked here and nowhere else. */
#pragma once

#include "python/arguments.h"

#include "ops/registry.h"

typedef struct {
    const registered_op *op;
    PyArray_Descr *dtype; /* NULL if none was asked for */
    PyObject *series;     /* the array that such a parameter points into, or None */
    PyObject *element;    /* the value of a PARAMETER_ELEMENT, or NULL */
    scan_options options;
} kernel;

/* One of the class Kernel. No cycle can lead through it, so the collector need not know it. */
typedef struct {
    PyObject_HEAD kernel checked; /* its objects are borrowed from `options` */
    PyObject *operation, *options;
} kernel_object;

extern PyTypeObject *kernel_class;

INLINE const kernel *kernel_in(PyObject *object) { return &((kernel_object *)object)->checked; }

INLINE bool check_kernel(PyObject *object) {
    return Py_TYPE(object) == kernel_class || FAIL(PyExc_TypeError, "this is no Kernel");
}

/* Whether it has a `dtype` that the elements take. */
INLINE bool casts_inputs(const kernel *k) {
    return k->dtype && record_of(k->op)->traits->results[0] != RESULT_PLACE;
}

/* Whether the chunks of a stream must all have one type. A count only sees which are missing. */
INLINE bool keeps_chunk_type(const kernel *k) {
    return !casts_inputs(k) && record_of(k->op)->algebra != ALGEBRA_COUNT;
}

extern const char *const nan_policy_names[];

/* `given` has NULL for an option that is left out. `held` keeps the kernel's objects. */
bool read_kernel(holder *held, kernel *k, const registered_op *op, PyObject *const given[]);

/* Whether the core can run a kernel on these arguments as they are. */
bool accepts(const registered_op *op, const array_arguments *a);

/* The place of an option among those that read_kernel is given, or -1 after an exception. */
int find_option(const registered_op *op, PyObject *name);

/* A checked option as a dtype, a bool, a number, a text or an array, which cannot change later. */
PyObject *plain_option(holder *held, const kernel *k, int place, PyObject *value);
