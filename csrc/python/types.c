#include "python/types.h"

#include "python/faults.h"

PyArray_Descr *native_types[FORMATS];

bool find_types(void) {
    static const int numbers[FORMATS] = {
        [FORMAT_BOOL] = NPY_BOOL,  [FORMAT_I8] = NPY_INT8,     [FORMAT_I16] = NPY_INT16,
        [FORMAT_I32] = NPY_INT32,  [FORMAT_I64] = NPY_INT64,   [FORMAT_U8] = NPY_UINT8,
        [FORMAT_U16] = NPY_UINT16, [FORMAT_U32] = NPY_UINT32,  [FORMAT_U64] = NPY_UINT64,
        [FORMAT_F16] = NPY_HALF,   [FORMAT_F32] = NPY_FLOAT,   [FORMAT_F64] = NPY_DOUBLE,
        [FORMAT_C64] = NPY_CFLOAT, [FORMAT_C128] = NPY_CDOUBLE};
    for (format f = 0; f < FORMATS; f++)
        if (f != FORMAT_BF16)
            native_types[f] = PyArray_DescrFromType(numbers[f]);
    PyObject *bfloat16 = import_name("ml_dtypes", "bfloat16");
    bool found = bfloat16 && PyArray_DescrConverter(bfloat16, &native_types[FORMAT_BF16]);
    Py_XDECREF(bfloat16);
    return found;
}

bool check_numeric(PyArray_Descr *type, const char *argument) {
    return format_of(type) != NO_FORMAT || PyDataType_ISNUMBER(type) ||
           PyDataType_ISDATETIME(type) || PyDataType_ISOBJECT(type) ||
           FAIL(PyExc_TypeError,
                "%s has type %S, which ascan does not support; cast it to a numeric type", argument,
                type);
}

bool read_dtype(holder *held, PyObject *dtype, PyArray_Descr **type) {
    *type = NULL;
    if (dtype == Py_None)
        return true;
    if (!PyArray_DescrConverter(dtype, type))
        return reword(held, PyExc_TypeError, PyExc_TypeError, "dtype", "is not a NumPy type");
    hold(held, *type);
    if (PyDataType_ISBYTESWAPPED(*type))
        *type = hold(held, PyArray_DescrNewByteorder(*type, NPY_NATIVE));
    return *type;
}

bool refuse_type(const scan_op *op, PyArray_Descr *type, const char *argument) {
    return FAIL(PyExc_TypeError, "%s has type %S, for which there is no %s", argument, type,
                op->name);
}

bool check_element_type(const scan_op *op, PyArray_Descr *type, const char *argument) {
    format f = PyDataType_ISCOMPLEX(type) ? FORMAT_C128 : format_of(type);
    if (f == NO_FORMAT || op->traits->formats >> f & 1)
        return true;
    if (domain_of(f) == COMPLEX)
        return FAIL(PyExc_TypeError, "%s is not defined for complex numbers; %s is %S", op->name,
                    argument, type);
    if (op->traits->formats >> FORMAT_I64 & 1)
        return FAIL(PyExc_TypeError, "%s is not defined for %S", op->name, type);
    return FAIL(PyExc_TypeError, "%s needs a floating dtype, not %S", op->name, type);
}

bool choose_cast(format given, format element, format *cast) {
    bool is_exact =
        given == element || widest_of(given) == element ||
        PyArray_CanCastTypeTo(native_types[given], native_types[element], NPY_SAFE_CASTING);
    *cast = is_exact ? widest_of(element) : element;
    if (domain_of(given) != COMPLEX || domain_of(element) == COMPLEX || element == FORMAT_BOOL)
        return true;
    PyObject *category = import_name("numpy.exceptions", "ComplexWarning");
    bool goes_on =
        category && warn(category, "Casting complex values to real discards the imaginary part");
    Py_XDECREF(category);
    return goes_on;
}

static PyArray_Descr *as_float(PyArray_Descr *type) {
    return format_of(type) == FORMAT_BF16 ? native_types[FORMAT_F16] : type;
}

bool casts_within_kind(PyArray_Descr *from, PyArray_Descr *to) {
    return from == to || PyArray_CanCastTypeTo(as_float(from), as_float(to), NPY_SAME_KIND_CASTING);
}

PyArray_Descr *ufunc_type(const char *ufunc, PyObject *a, PyObject *b, PyArray_Descr *dtype) {
    holder held = {0};
    PyObject *function, *resolve, *arguments, *keywords, *all = NULL;
    PyObject *result = dtype ? (PyObject *)Py_TYPE((PyObject *)dtype) : Py_None;
    if ((function = hold(&held, import_name("numpy", ufunc))) &&
        (resolve = hold(&held, get_attribute(function, "resolve_dtypes"))) &&
        (arguments = hold(&held, Py_BuildValue("((OOO))", a, b, Py_None))) &&
        (keywords = hold(&held, Py_BuildValue("{s(OOO)}", "signature", Py_None, Py_None, result))))
        all = hold(&held, PyObject_Call(resolve, arguments, keywords));
    return (PyArray_Descr *)release(&held, all ? PyTuple_GetItem(all, 2) : NULL);
}

format promote(format a, format b) {
    if (a == b)
        return a;
    PyArray_Descr *type =
        ufunc_type("multiply", (PyObject *)native_types[a], (PyObject *)native_types[b], NULL);
    format promoted = type ? format_of(type) : NO_FORMAT;
    Py_XDECREF((PyObject *)type);
    return promoted;
}
