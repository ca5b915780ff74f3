/* A kernel is an operation with its options, which are read and checked here and nowhere else. */
#pragma once

#include "python/arguments.h"

#include "ops/registry.h"

typedef struct {
    const registered_op *op;
    PyArray_Descr *dtype; /* NULL if none was asked for */
    scan_options options;
} kernel;

/* `given` has NULL for an option that is left out. `held` keeps the kernel's dtype. */
bool read_kernel(holder *held, kernel *k, const registered_op *op, PyObject *const given[]);

/* For native arguments: whether a window's results replace its input. The core would copy all of
 * that, and the package copies only a slab at a time. */
bool overwrites_window(const registered_op *op, const array_arguments *a);

/* Whether the core can run the kernel on these arguments as they are. */
bool accepts(const kernel *k, const array_arguments *a);

/* The package's Kernel holds one in a capsule, which check_options makes. */
PyObject *py_check_options(PyObject *module, PyObject *const *args, Py_ssize_t count);
const kernel *kernel_of(PyObject *capsule);
