/* What the arithmetic's two entry points share. */
#pragma once

#include "python/binding.h"

#include "broadcast/broadcast.h"

/* The package reads these names from the module, so an operation's number is its place here. */
extern const char *const binary_names[BINARIES];

/* Returns the rank, or -1 if the shapes do not broadcast. */
int broadcast_shape(PyArrayObject *a, PyArrayObject *b, npy_intp shape[MAX_RANK]);
