#include "python/arrow.h"

#include <stdlib.h>
#include <string.h>

/* These three have the layouts of ArrowSchema, ArrowArray and ArrowArrayStream in the standard. */
typedef struct arrow_schema {
    const char *format, *name, *metadata;
    int64_t flags, child_count;
    struct arrow_schema **children, *dictionary;
    void (*release)(struct arrow_schema *);
    void *private_data;
} arrow_schema;

typedef struct arrow_array {
    int64_t length, null_count, offset, buffer_count, child_count;
    const void **buffers;
    struct arrow_array **children, *dictionary;
    void (*release)(struct arrow_array *);
    void *private_data;
} arrow_array;

typedef struct arrow_stream {
    int (*get_schema)(struct arrow_stream *, arrow_schema *);
    int (*get_next)(struct arrow_stream *, arrow_array *);
    const char *(*get_last_error)(struct arrow_stream *);
    void (*release)(struct arrow_stream *);
    void *private_data;
} arrow_stream;

enum { VALIDITY, VALUES, BUFFERS };
enum { NULLABLE = 2 };

static void destroy_schema(PyObject *capsule) {
    arrow_schema *schema = PyCapsule_GetPointer(capsule, "arrow_schema");
    if (schema->release)
        schema->release(schema);
    free(schema);
}

static void destroy_array(PyObject *capsule) {
    arrow_array *array = PyCapsule_GetPointer(capsule, "arrow_array");
    if (array->release)
        array->release(array);
    free(array);
}

/* A capsule that owns a zeroed struct. */
static PyObject *new_capsule(size_t size, const char *name, PyCapsule_Destructor destroy) {
    void *contents = calloc(1, size);
    PyObject *capsule = contents ? PyCapsule_New(contents, name, destroy) : PyErr_NoMemory();
    if (!capsule)
        free(contents);
    return capsule;
}

static PyObject *new_schema(void) {
    return new_capsule(sizeof(arrow_schema), "arrow_schema", destroy_schema);
}

static PyObject *new_chunk(void) {
    return new_capsule(sizeof(arrow_array), "arrow_array", destroy_array);
}

/* Metadata is a count of pairs, and then each key and value after its length. */
static bool is_extension(const char *metadata) {
    static const char key[] = "ARROW:extension:name";
    int32_t pairs = 0, length;
    if (metadata)
        memcpy(&pairs, metadata, sizeof pairs);
    size_t at = sizeof pairs;
    for (int32_t k = 0; k < 2 * pairs; k++, at += sizeof length + length) {
        memcpy(&length, metadata + at, sizeof length);
        if (k % 2 == 0 && length == sizeof key - 1 &&
            memcmp(metadata + at + sizeof length, key, length) == 0)
            return true;
    }
    return false;
}

/* The format of these two is only that of their storage. */
static const char *logical_format(const arrow_schema *schema) {
    return schema->dictionary               ? "dictionary"
           : is_extension(schema->metadata) ? "extension"
                                            : schema->format;
}

/* Read-only bytes that keep the chunk alive, or None for a buffer that is absent. */
static PyObject *view_buffer(PyObject *chunk, const void *buffer, int64_t bits) {
    if (!buffer)
        return Py_NewRef(Py_None);
    npy_intp size = divide_up(bits, 8);
    PyObject *bytes =
        PyArray_New(&PyArray_Type, 1, &size, NPY_UINT8, NULL, (void *)buffer, 0, 0, NULL);
    if (bytes && PyArray_SetBaseObject((PyArrayObject *)bytes, Py_NewRef(chunk)) < 0)
        Py_CLEAR(bytes);
    return bytes;
}

static bool append_chunk(PyObject *chunks, PyObject *chunk, long bits) {
    const arrow_array *a = PyCapsule_GetPointer(chunk, "arrow_array");
    if (!a || !a->length)
        return a;
    if (!a->release || a->buffer_count != BUFFERS || a->length < 0 || a->offset < 0 ||
        !a->buffers[VALUES])
        return FAIL(PyExc_ValueError, "a column's Arrow data is not valid");
    int64_t end = a->offset + a->length;
    PyObject *entry =
        Py_BuildValue("NNLL", view_buffer(chunk, a->buffers[VALUES], end * bits),
                      view_buffer(chunk, a->null_count ? a->buffers[VALIDITY] : NULL, end),
                      (long long)a->offset, (long long)end);
    bool is_added = entry && PyList_Append(chunks, entry) == 0;
    Py_XDECREF(entry);
    return is_added;
}

static bool check_stream(arrow_stream *stream, int status) {
    const char *cause = status ? stream->get_last_error(stream) : NULL;
    return !status || FAIL(PyExc_ValueError, "a column cannot be read through Arrow: %s",
                           cause ? cause : strerror(status));
}

static bool append_all(PyObject *chunks, arrow_stream *stream, long bits) {
    for (bool goes_on = true; goes_on;) {
        PyObject *chunk = new_chunk();
        arrow_array *a = chunk ? PyCapsule_GetPointer(chunk, "arrow_array") : NULL;
        goes_on = a && check_stream(stream, stream->get_next(stream, a)) && a->release &&
                  append_chunk(chunks, chunk, bits);
        Py_XDECREF(chunk);
    }
    return !PyErr_Occurred();
}

static PyObject *import_arrow(holder *held, PyObject *bits_of, PyObject *first, PyObject *chunk) {
    arrow_stream *stream = chunk ? NULL : PyCapsule_GetPointer(first, "arrow_array_stream");
    if (!chunk && !(stream && (first = hold(held, new_schema()))))
        return NULL;
    arrow_schema *schema = PyCapsule_GetPointer(first, "arrow_schema");
    if (!schema ||
        (stream && stream->release && !check_stream(stream, stream->get_schema(stream, schema))))
        return NULL;
    if (!schema->release)
        return PyErr_Format(PyExc_ValueError, "a column's Arrow data has been consumed");
    PyObject *format = hold(held, PyUnicode_FromString(logical_format(schema)));
    PyObject *width = format ? hold(held, PyObject_CallFunctionObjArgs(bits_of, format, NULL)) : 0;
    PyObject *chunks = width ? hold(held, PyList_New(0)) : NULL;
    long bits = chunks ? PyLong_AsLong(width) : -1;
    bool is_read = bits == 0 || (bits > 0 && (stream ? append_all(chunks, stream, bits)
                                                     : append_chunk(chunks, chunk, bits)));
    return is_read ? hold(held, PyTuple_Pack(2, format, chunks)) : NULL;
}

static PyObject *py_import_arrow(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *bits_of, *first, *chunk = NULL;
    holder held;
    held.count = 0;
    if (!PyArg_ParseTuple(args, "OO|O", &bits_of, &first, &chunk))
        return NULL;
    return release(&held, import_arrow(&held, bits_of, first, chunk));
}

static void release_schema(arrow_schema *schema) {
    free((char *)schema->format);
    free((char *)schema->name);
    schema->release = NULL;
}

/* A library may call this from any thread, and even once Python has ended. */
static void release_array(arrow_array *array) {
    if (Py_IsInitialized()) {
        PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF((PyObject *)array->private_data);
        PyGILState_Release(state);
    }
    free(array->buffers);
    array->release = NULL;
}

static PyObject *export_arrow(holder *held, PyObject *args) {
    const char *format, *name;
    long long length, nulls;
    PyArrayObject *values, *validity;
    if (!PyArg_ParseTuple(args, "ssLLO!O!", &name, &format, &length, &nulls, &PyArray_Type, &values,
                          &PyArray_Type, &validity))
        return NULL;
    PyObject *described = hold(held, new_schema());
    PyObject *chunk = described ? hold(held, new_chunk()) : NULL;
    if (!chunk)
        return NULL;
    arrow_schema *schema = PyCapsule_GetPointer(described, "arrow_schema");
    *schema =
        (arrow_schema){strdup(format), strdup(name), .flags = NULLABLE, .release = release_schema};
    const void **buffers = schema->format && schema->name ? calloc(BUFFERS, sizeof *buffers) : NULL;
    if (!buffers)
        return PyErr_NoMemory();
    buffers[VALIDITY] = nulls ? PyArray_DATA(validity) : NULL;
    buffers[VALUES] = PyArray_DATA(values);
    *(arrow_array *)PyCapsule_GetPointer(chunk, "arrow_array") =
        (arrow_array){length,
                      nulls,
                      .buffer_count = BUFFERS,
                      .buffers = buffers,
                      .release = release_array,
                      .private_data = Py_NewRef(args)};
    return hold(held, PyTuple_Pack(2, described, chunk));
}

static PyObject *py_export_arrow(PyObject *Py_UNUSED(module), PyObject *args) {
    holder held;
    held.count = 0;
    return release(&held, export_arrow(&held, args));
}

PyMethodDef arrow_methods[] = {
    {"import_arrow", py_import_arrow, METH_VARARGS, NULL},
    {"export_arrow", py_export_arrow, METH_VARARGS, NULL},
    {0},
};
