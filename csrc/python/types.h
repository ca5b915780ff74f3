/* NumPy's types as formats, and NumPy's rules for them. */
#pragma once

#include "python/binding.h"
#include "scan/operation.h"

/* The format of a type that has no kernels. */
#define NO_FORMAT FORMATS

bool find_types(void);

format format_of(PyArray_Descr *type);
PyArray_Descr *type_of(format f); /* borrowed */

/* Refuses a type that is no number. Those that go through NumPy pass. */
bool check_numeric(PyArray_Descr *type, const char *argument);

/* A `dtype` argument in native byte order, or NULL for None. */
bool read_dtype(holder *held, PyObject *dtype, PyArray_Descr **type);

/* Refuses a type in which an operation cannot take its elements. */
bool check_element_type(const scan_op *op, const char *function, PyArray_Descr *type,
                        const char *argument);

/* The cast that an input needs: straight to the accumulator, if that is the same. */
bool choose_cast(format given, format element, format *cast);

/* NumPy's `same_kind` rule, with bfloat16 as one of the floats. */
bool casts_within_kind(PyArray_Descr *from, PyArray_Descr *to);

/* The type in which a ufunc works, for operands given by their dtype or Python type. */
PyArray_Descr *ufunc_type(const char *ufunc, PyObject *a, PyObject *b, PyArray_Descr *dtype);

/* NumPy's promotion, which knows bfloat16 only in ufuncs. NO_FORMAT after an exception. */
format promote(format a, format b);
