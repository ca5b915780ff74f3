/* NumPy's types as formats, and NumPy's rules for them. */
#pragma once

#include "python/binding.h"
#include "scan/operation.h"

/* The format of a type that has no kernels. */
#define NO_FORMAT FORMATS

bool find_types(void);

extern PyArray_Descr *native_types[FORMATS];

/* Borrowed. */
INLINE PyArray_Descr *type_of(format f) { return native_types[f]; }

static inline format format_of(PyArray_Descr *type) {
    static const format integers[][9] = {
        {[1] = FORMAT_U8, [2] = FORMAT_U16, [4] = FORMAT_U32, [8] = FORMAT_U64},
        {[1] = FORMAT_I8, [2] = FORMAT_I16, [4] = FORMAT_I32, [8] = FORMAT_I64}};
    int number = type->type_num;
    switch (number) {
    case NPY_BOOL: return FORMAT_BOOL;
    case NPY_HALF: return FORMAT_F16;
    case NPY_FLOAT: return FORMAT_F32;
    case NPY_DOUBLE: return FORMAT_F64;
    case NPY_CFLOAT: return FORMAT_C64;
    case NPY_CDOUBLE: return FORMAT_C128;
    /* On Windows, and on Apple's own CPUs, these are doubles by another name. */
    case NPY_LONGDOUBLE: return PyDataType_ELSIZE(type) == 8 ? FORMAT_F64 : NO_FORMAT;
    case NPY_CLONGDOUBLE: return PyDataType_ELSIZE(type) == 16 ? FORMAT_C128 : NO_FORMAT;
    }
    if (PyTypeNum_ISINTEGER(number))
        return integers[PyTypeNum_ISSIGNED(number)][PyDataType_ELSIZE(type)];
    return type->typeobj == type_of(FORMAT_BF16)->typeobj ? FORMAT_BF16 : NO_FORMAT;
}

/* Refuses a type that is no number. Those that go through NumPy pass. */
bool check_numeric(PyArray_Descr *type, const char *argument);

/* A `dtype` argument in native byte order, or NULL for None. */
bool read_dtype(holder *held, PyObject *dtype, PyArray_Descr **type);

/* Raises that the operation has no kernels for a type. */
bool refuse_type(const scan_op *op, PyArray_Descr *type, const char *argument);

/* Refuses a type in which an operation cannot take its elements. */
bool check_element_type(const scan_op *op, PyArray_Descr *type, const char *argument);

/* The cast that an input needs: straight to the accumulator, if that is the same. */
bool choose_cast(format given, format element, format *cast);

/* NumPy's `same_kind` rule, with bfloat16 as one of the floats. */
bool casts_within_kind(PyArray_Descr *from, PyArray_Descr *to);

/* The type in which a ufunc works, for operands given by their dtype or Python type. */
PyArray_Descr *ufunc_type(const char *ufunc, PyObject *a, PyObject *b, PyArray_Descr *dtype);

/* NumPy's promotion, which knows bfloat16 only in ufuncs. NO_FORMAT after an exception. */
format promote(format a, format b);
