#include "python/binding.h"

#include "parallel/parallel.h"

/* With fewer elements, a job takes less time than getting the GIL back may. */
enum { SIZEABLE = 4096 };

PyTypeObject *bfloat16_type;

bool refuse(const char *reason) {
    PyErr_Format(PyExc_ValueError, "ascan's core was called with %s", reason);
    return false;
}

PyObject *too_large(void) {
    PyErr_SetString(PyExc_MemoryError, "the result is too large for any memory");
    return NULL;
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
    /* The metaclass is found at once, where PyArray_DescrCheck would walk the bases. */
    int found = PyObject_TypeCheck((PyObject *)Py_TYPE(dtype), &PyArrayDTypeMeta_Type)
                    ? find_format((PyArray_Descr *)dtype)
                    : -1;
    *f = found;
    return found >= 0 || refuse("a type that has no kernels");
}

/* Whether `model` has a stride to go by in every dimension of `shape` that needs one. */
static bool sets_order(PyArrayObject *model, int rank, const npy_intp *shape) {
    if (PyArray_IS_C_CONTIGUOUS(model) || PyArray_NDIM(model) != rank)
        return false;
    for (int d = 0; d < rank; d++)
        if (shape[d] > 1 && PyArray_DIM(model, d) > 1 && PyArray_STRIDE(model, d) == 0)
            return false;
    return true;
}

PyObject *new_like(PyArrayObject *model, int rank, const npy_intp *shape, PyObject *dtype) {
    npy_intp strides[MAX_RANK];
    bool ordered = sets_order(model, rank, shape);
    if (ordered) {
        npy_stride_sort_item order[MAX_RANK];
        PyArray_CreateSortedStridePerm(rank, PyArray_STRIDES(model), order);
        size_t stride = PyDataType_ELSIZE((PyArray_Descr *)dtype);
        for (int d = rank - 1; d >= 0; stride *= shape[order[d--].perm])
            strides[order[d].perm] = stride;
    }
    PyObject *array = PyArray_NewFromDescr(&PyArray_Type, (PyArray_Descr *)Py_NewRef(dtype), rank,
                                           shape, ordered ? strides : NULL, NULL, 0, NULL);
    /* That is how NumPy says that the size overflows. */
    return !array && PyErr_ExceptionMatches(PyExc_ValueError) ? too_large() : array;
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
    int rank = set->along.rank + set->across.rank;
    if (!PyArray_Check(object) || PyArray_NDIM(array) > rank)
        return refuse("something other than an array that fits the rank");
    if ((s == SLOT_OUT || s == SLOT_STATE_OUT) && !PyArray_ISWRITEABLE(array))
        return refuse("a read-only result");

    operand *o = &set->arrays[s];
    PyObject *dtype = (PyObject *)PyArray_DESCR(array);
    if (!parse_format(dtype, &o->stored) || !parse_format(cast == Py_None ? dtype : cast, &o->cast))
        return false;
    o->swapped = PyArray_ISBYTESWAPPED(array);
    o->data = PyArray_BYTES(array);

    dimension *next[] = {set->across.dims, set->along.dims};
    for (int d = 0, own = PyArray_NDIM(array) - rank; d < rank; d++, own++) {
        dimension *dim = next[along >> d & 1]++;
        npy_intp size = own < 0 ? 1 : PyArray_DIM(array, own);
        if (size != 1 && size != dim->size)
            return refuse("shapes that do not broadcast");
        dim->stride[s] = size == 1 ? 0 : PyArray_STRIDE(array, own);
    }
    return true;
}

PyThreadState *release_gil_for(ptrdiff_t elements) {
    return elements >= SIZEABLE ? PyEval_SaveThread() : NULL;
}

bool conclude(PyThreadState *released, const char *name, int outcome) {
    if (released)
        PyEval_RestoreThread(released);
    if (outcome == OUT_OF_MEMORY)
        return PyErr_NoMemory();
    return !outcome || PyUFunc_GiveFloatingpointErrors(name, outcome) == 0;
}
