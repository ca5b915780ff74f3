/* The arithmetic's entry point. _core.pyi lists its arguments. */
#include "python/binary.h"

#include "isa/isa.h"

const char *const binary_names[BINARIES] = {"add", "subtract", "multiply", "divide"};

static npy_intp size_from_end(PyArrayObject *array, int from_end) {
    return from_end <= PyArray_NDIM(array) ? PyArray_DIM(array, PyArray_NDIM(array) - from_end) : 1;
}

int broadcast_shape(PyArrayObject *a, PyArrayObject *b, npy_intp shape[MAX_RANK]) {
    int rank = larger(PyArray_NDIM(a), PyArray_NDIM(b));
    for (int d = 0; d < rank; d++) {
        npy_intp left = size_from_end(a, rank - d), right = size_from_end(b, rank - d);
        shape[d] = left == 1 ? right : left;
        if (right != 1 && right != shape[d])
            return -1;
    }
    return rank;
}

static PyObject *new_result(PyArrayObject *a, PyArrayObject *b, PyObject *dtype) {
    npy_intp shape[MAX_RANK];
    int rank = broadcast_shape(a, b, shape);
    if (rank < 0) {
        refuse("shapes that do not broadcast");
        return NULL;
    }
    /* Where two whole operands disagree on the order, NumPy takes C's. */
    ptrdiff_t surplus = PyArray_SIZE(a) - PyArray_SIZE(b);
    return new_like(surplus > 0 || (!surplus && !PyArray_IS_C_CONTIGUOUS(b)) ? a : b, rank, shape,
                    dtype);
}

PyObject *py_binary(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    binary_job job;
    if (count != 5 || (job.kind = PyLong_AsLong(args[0])) >= BINARIES || !PyArray_Check(args[2]) ||
        !PyArray_Check(args[3]) || !(args[4] == Py_None || PyArray_Check(args[4])) ||
        !parse_format(args[1], &job.type) || !isa->binary[job.type][job.kind]) {
        refuse("the wrong arguments");
        return NULL;
    }
    PyObject *dtype = args[1], *a = args[2], *b = args[3];
    job.out_is_new = args[4] == Py_None;
    PyObject *out = job.out_is_new ? new_result((PyArrayObject *)a, (PyArrayObject *)b, dtype)
                                   : Py_NewRef(args[4]);
    if (!out)
        return NULL;

    PyArrayObject *result = (PyArrayObject *)out;
    shape_lines(&job.set, PyArray_NDIM(result), PyArray_DIMS(result), ALL_AXES);
    if (attach(&job.set, ALL_AXES, SLOT_OUT, out, Py_None) &&
        attach(&job.set, ALL_AXES, SLOT_X, a, dtype) &&
        attach(&job.set, ALL_AXES, SLOT_GATE, b, dtype)) {
        ptrdiff_t elements = PyArray_SIZE(result);
        /* An element costs far less here than in a scan. */
        PyThreadState *released = release_gil_for(elements / 4);
        if (conclude(released, binary_names[job.kind], elements ? run_binary(&job) : 0))
            return job.out_is_new ? PyArray_Return(result) : out;
    }
    Py_DECREF(out);
    return NULL;
}
