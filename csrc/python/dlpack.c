#include "python/dlpack.h"

#include "python/types.h"

/* These two have the layout of DLTensor and DLPackExchangeAPI in version 1 of the standard. */
typedef struct {
    char *data;
    int32_t device_type, device_id, rank;
    uint8_t type_code, type_bits;
    uint16_t type_lanes;
    int64_t *sizes, *strides; /* the strides count items */
    uint64_t byte_offset;
} tensor_description;

typedef struct {
    uint32_t major_version, minor_version;
    void *unused[4];
    int (*describe)(void *tensor, tensor_description *description);
} exchange_api;

enum { CPU_DEVICE = 1 };
enum { INT_CODE, UINT_CODE, FLOAT_CODE, BFLOAT_CODE = 4, COMPLEX_CODE, BOOL_CODE };

static format format_of_tensor(const tensor_description *t) {
    static const uint8_t codes[DOMAINS] = {INT_CODE, UINT_CODE, FLOAT_CODE, COMPLEX_CODE};
    for (format f = 0; t->type_lanes == 1 && f < FORMATS; f++) {
        int code = f == FORMAT_BOOL   ? BOOL_CODE
                   : f == FORMAT_BF16 ? BFLOAT_CODE
                                      : codes[domain_of(f)];
        if (code == t->type_code && 8 * size_of(f) == t->type_bits)
            return f;
    }
    return NO_FORMAT;
}

/* NULL, with no exception, if the value's class has none. */
static const exchange_api *find_api(PyObject *value) {
    static PyObject *_Atomic name;
    if (!name)
        name = PyUnicode_InternFromString("__dlpack_c_exchange_api__");
    PyObject *capsule = name ? PyObject_GetAttr((PyObject *)Py_TYPE(value), name) : NULL;
    const exchange_api *api = capsule ? PyCapsule_GetPointer(capsule, "dlpack_exchange_api") : NULL;
    Py_XDECREF(capsule);
    if (!api)
        PyErr_Clear();
    return api;
}

PyObject *view_tensor(PyObject *value) {
    const exchange_api *api = find_api(value);
    tensor_description t;
    if (!api)
        return Py_NewRef(value);
    if (api->major_version != 1 || !api->describe)
        return PyErr_Format(PyExc_TypeError, "a tensor has a version of DLPack that ascan lacks");
    if (api->describe(value, &t) < 0)
        return NULL;
    format f = format_of_tensor(&t);
    if (t.device_type != CPU_DEVICE || f == NO_FORMAT)
        return PyErr_Format(PyExc_TypeError, "a tensor has a device or a type that ascan lacks");
    if (t.rank > MAX_RANK)
        return PyErr_Format(PyExc_ValueError, "an array may have at most %d dimensions", MAX_RANK);
    npy_intp sizes[MAX_RANK], strides[MAX_RANK];
    for (int d = 0; d < t.rank; d++)
        sizes[d] = t.sizes[d], strides[d] = (uint64_t)t.strides[d] * size_of(f);
    /* An empty tensor may have no address, for which NumPy would allocate. */
    static _Alignas(MAX_ITEM_SIZE) char nowhere[MAX_ITEM_SIZE];
    Py_INCREF((PyObject *)type_of(f));
    PyObject *array =
        PyArray_NewFromDescr(&PyArray_Type, type_of(f), t.rank, sizes, strides,
                             t.data ? t.data + t.byte_offset : nowhere, NPY_ARRAY_WRITEABLE, NULL);
    if (array && PyArray_SetBaseObject((PyArrayObject *)array, Py_NewRef(value)) < 0)
        Py_CLEAR(array);
    return array;
}
