/* Keeps the writing of `out` from spoiling an input, or `out` itself. */
#pragma once

#include "python/arrays.h"

/* `input`, or a copy if writing to `out`, which may be NULL, could change it before it is read.
 * With `is_elementwise`, an input that `out` replaces element for element is safe. */
PyArrayObject *apart_from(holder *held, PyArrayObject *out, PyArrayObject *input,
                          bool is_elementwise);

/* If not, the result is made elsewhere and then assigned to `out`. */
bool takes_results_directly(PyArrayObject *out, PyArray_Descr *result);
