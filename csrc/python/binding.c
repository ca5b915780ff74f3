#include "python/binding.h"

#include "parallel/parallel.h"

PyTypeObject *bfloat16_type;

bool refuse(const char *reason) {
    PyErr_Format(PyExc_ValueError, "ascan's core was called with %s", reason);
    return false;
}

static int integer_format(format one_byte, npy_intp size) { return one_byte + __builtin_ctz(size); }

static int find_format(PyArray_Descr *dtype) {
    int number = dtype->type_num;
    switch (number) {
    case NPY_BOOL: return FORMAT_BOOL;
    case NPY_HALF: return FORMAT_F16;
    case NPY_FLOAT: return FORMAT_F32;
    case NPY_DOUBLE: return FORMAT_F64;
    case NPY_CFLOAT: return FORMAT_C64;
    case NPY_CDOUBLE: return FORMAT_C128;
    }
    if (PyTypeNum_ISINTEGER(number))
        return integer_format(PyTypeNum_ISSIGNED(number) ? FORMAT_I8 : FORMAT_U8,
                              PyDataType_ELSIZE(dtype));
    return dtype->typeobj == bfloat16_type ? FORMAT_BF16 : -1;
}

bool parse_format(PyObject *dtype, format *f) {
    int found = PyArray_DescrCheck(dtype) ? find_format((PyArray_Descr *)dtype) : -1;
    *f = found;
    return found >= 0 || refuse("a type that has no kernels");
}

PyObject *new_like(PyObject *object, PyObject *dtype) {
    if (!PyArray_Check(object) || !PyArray_DescrCheck(dtype)) {
        refuse("something other than an array and a type");
        return NULL;
    }
    PyArrayObject *array = (PyArrayObject *)object;
    /* A repeated dimension says nothing about the order, but would sort as the innermost. */
    NPY_ORDER order = NPY_KEEPORDER;
    for (int d = 0; d < PyArray_NDIM(array); d++)
        if (PyArray_STRIDE(array, d) == 0 && PyArray_DIM(array, d) > 1)
            order = NPY_CORDER;
    return PyArray_NewLikeArray(array, order, (PyArray_Descr *)Py_NewRef(dtype), 0);
}

bool is_plain_out(PyObject *object, PyObject *dtype, int rank, const npy_intp *shape) {
    PyArrayObject *out = (PyArrayObject *)object;
    return PyArray_CheckExact(object) && (PyObject *)PyArray_DESCR(out) == dtype &&
           PyArray_ISWRITEABLE(out) && PyArray_ISONESEGMENT(out) && PyArray_NDIM(out) == rank &&
           PyArray_CompareLists(PyArray_DIMS(out), shape, rank);
}

bool is_apart_or_same(PyObject *object, PyArrayObject *input) {
    PyArrayObject *out = (PyArrayObject *)object;
    const char *written = PyArray_BYTES(out), *read = PyArray_BYTES(input);
    return out == input ||
           (PyArray_ISONESEGMENT(input) &&
            (written + PyArray_NBYTES(out) <= read || read + PyArray_NBYTES(input) <= written));
}

void shape_lines(line_set *set, int rank, const npy_intp *shape, uint64_t along) {
    for (int k = 0; k < SLOTS; k++)
        set->arrays[k].data = NULL;
    set->along.rank = set->across.rank = 0;
    for (int d = 0; d < rank; d++) {
        space *s = along >> d & 1 ? &set->along : &set->across;
        s->dims[s->rank++] = (dimension){.size = shape[d]};
    }
}

bool attach(line_set *set, uint64_t along, slot s, PyObject *object, PyObject *cast) {
    if (object == Py_None)
        return true;
    PyArrayObject *array = (PyArrayObject *)object;
    if (!PyArray_Check(object) || PyArray_NDIM(array) != set->along.rank + set->across.rank)
        return refuse("something other than an array of the right rank");
    if ((s == SLOT_OUT || s == SLOT_STATE_OUT) && !PyArray_ISWRITEABLE(array))
        return refuse("a read-only result");

    operand *o = &set->arrays[s];
    PyObject *dtype = (PyObject *)PyArray_DESCR(array);
    if (!parse_format(dtype, &o->stored) || !parse_format(cast == Py_None ? dtype : cast, &o->cast))
        return false;
    o->swapped = PyArray_ISBYTESWAPPED(array);
    o->data = PyArray_BYTES(array);

    dimension *next[] = {set->across.dims, set->along.dims};
    for (int d = 0; d < PyArray_NDIM(array); d++) {
        dimension *dim = next[along >> d & 1]++;
        npy_intp size = PyArray_DIM(array, d);
        if (size != 1 && size != dim->size)
            return refuse("shapes that do not broadcast");
        dim->stride[s] = size == 1 ? 0 : PyArray_STRIDE(array, d);
    }
    return true;
}

PyThreadState *release_gil_for(ptrdiff_t elements) {
    return is_sizeable(elements) ? PyEval_SaveThread() : NULL;
}

bool conclude(PyThreadState *released, const char *name, int outcome) {
    if (released)
        PyEval_RestoreThread(released);
    if (outcome == OUT_OF_MEMORY)
        return PyErr_NoMemory();
    return !outcome || PyUFunc_GiveFloatingpointErrors(name, outcome) == 0;
}
