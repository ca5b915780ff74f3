/* What the binding does for lags alone: their fill values, their types and their errors. */
#pragma once

#include "python/call.h"

INLINE bool is_lag(const kernel *k) { return k->op->engine == ENGINE_LAG; }

PyObject *py_use_as_element(PyObject *module, PyObject *function);

/* The kernel's fill value as a 0-d array of a type. It is NULL if vacant places are missing. */
bool read_fill(holder *held, const kernel *k, PyArray_Descr *type, PyArrayObject **fill);

/* Call it after the inputs and the frame have been read. */
bool read_lag(scan_call *c);

/* Whether some values would make the job fail, so that it must not write into `out`. */
bool may_refuse_values(const scan_call *c);

/* Raises for FAULT_OUT_OF_RANGE. */
bool refuse_values(const scan_call *c);
