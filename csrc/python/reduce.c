/* The reductions' entry point. _core.pyi lists its arguments. */
#include "python/binding.h"

#include "reduce/reduce.h"

PyObject *py_reduce(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *dtype, *x_cast, *out, *out_cast;
    PyArrayObject *x;
    unsigned long long along;
    int is_product;
    reduce_job job;
    if (!PyArg_ParseTuple(args, "pOKO!OOO", &is_product, &dtype, &along, &PyArray_Type, &x, &x_cast,
                          &out, &out_cast) ||
        !parse_format(dtype, &job.type))
        return NULL;
    job.kind = is_product ? SCAN_PRODUCT : SCAN_SUM;

    int rank = PyArray_NDIM(x);
    npy_intp shape[MAX_RANK];
    for (int d = 0; d < rank; d++)
        shape[d] = along >> d & 1 ? 1 : PyArray_DIM(x, d);
    out = out == Py_None ? new_like(x, rank, shape, dtype) : Py_NewRef(out);
    shape_lines(&job.set, rank, PyArray_DIMS(x), along);
    if (out && attach(&job.set, along, SLOT_OUT, out, out_cast) &&
        attach(&job.set, along, SLOT_X, (PyObject *)x, x_cast)) {
        PyThreadState *released = release_gil_for(PyArray_SIZE(x));
        if (conclude(released, is_product ? "prod" : "sum", PyArray_SIZE(x) ? run_reduce(&job) : 0))
            return out;
    }
    Py_XDECREF(out);
    return NULL;
}
