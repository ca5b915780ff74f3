#include "python/values.h"

#include "python/numbers.h"

/* An inspection of some arrays that passes over the elements flagged in one more. */
typedef struct {
    inspection *inspect;
    const void *context;
    int arrays;
} sieve;

static const char *inspect_unflagged(const void *context, word *const values[], ptrdiff_t count) {
    const sieve *s = context;
    const word *flags = values[s->arrays];
    const char *finding = NULL;
    for (ptrdiff_t first = 0, end; first < count && !finding; first = end + 1) {
        word *stretch[MAX_INPUTS];
        for (end = first; end < count && !bits_of(flags[end]);)
            end++;
        for (int k = 0; k < s->arrays; k++)
            stretch[k] = values[k] + first;
        finding = s->inspect(s->context, stretch, end - first);
    }
    return finding;
}

static const char *find_rounded(const void *context, word *const values[], ptrdiff_t count) {
    uint64_t sign = *(const format *)context == FORMAT_I64 ? INT64_MIN : 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        uint64_t bits = bits_of(values[0][i]), size = bits & sign ? -bits : bits;
        if (size >> 53 && size >> __builtin_ctzll(size) >> 53)
            return "rounded";
    }
    return NULL;
}

/* Each item once, since a broadcast array may stand for more elements than memory holds. */
static PyArrayObject *unbroadcast(holder *held, PyArrayObject *array) {
    shape s;
    copy_shape(&s, array);
    for (int d = 0; d < s.rank; d++)
        s.sizes[d] = PyArray_STRIDE(array, d) ? s.sizes[d] : smaller(s.sizes[d], 1);
    return view_of(held, array, s.rank, s.sizes, PyArray_STRIDES(array), PyArray_BYTES(array));
}

/* Nearly every array is dense and has only small integers, which one quick pass can show. */
static bool is_plainly_exact(PyArrayObject *array, format f) {
    if (!PyArray_ISONESEGMENT(array) || !PyArray_ISBEHAVED_RO(array))
        return false;
    const uint64_t *values = PyArray_DATA(array), shift = f == FORMAT_I64 ? UINT64_C(1) << 52 : 0;
    uint64_t all = 0;
    npy_intp i = 0, size = PyArray_SIZE(array);
    /* A loop of a fixed length is vectorised even at -O2. */
    for (; i + 64 <= size; i += 64)
        for (int k = 0; k < 64; k++)
            all |= values[i + k] + shift;
    for (; i < size; i++)
        all |= values[i] + shift;
    return !(all >> 53);
}

static bool check_exact(scan_call *c, int k) {
    PyArrayObject *arrays[] = {c->input[k], c->mask};
    format f = array_format(arrays[0]);
    const char *finding;
    if ((f != FORMAT_I64 && f != FORMAT_U64) || is_plainly_exact(arrays[0], f))
        return true;
    if (!(arrays[0] = unbroadcast(c->held, arrays[0])) ||
        !inspect_words(arrays, 1, f, find_rounded, &f, &finding) ||
        (finding && c->mask &&
         !inspect_words(arrays, 2, f, inspect_unflagged, &(sieve){find_rounded, &f, 1}, &finding)))
        return false;
    return !finding ||
           FAIL(PyExc_ValueError,
                "%s has integers that float64 would round, which would make %s wrong; subtract an "
                "offset first, or accept the rounding with dtype=float",
                c->job.op->inputs[k].name, c->job.op->name);
}

static const char *find_objection(const void *context, word *const values[], ptrdiff_t count) {
    const scan_job *job = context;
    return job->op->objection(values, count, widest_of(job->type));
}

/* Either may be NULL for no flags. */
static PyArrayObject *either(holder *held, PyArrayObject *a, PyArrayObject *b) {
    if (!a || !b)
        return a ? a : b;
    PyObject *flags = hold(held, PyNumber_Or((PyObject *)a, (PyObject *)b));
    return flags ? hold(held, PyArray_FROM_O(flags)) : NULL;
}

static bool find_nan_settings(scan_call *c) {
    for (int k = c->operands; k < c->inputs && !is_integer(c->job.type); k++) {
        PyObject *setting = (PyObject *)c->input[k];
        PyObject *flags = hold(c->held, PyObject_RichCompare(setting, setting, Py_NE));
        PyArrayObject *nans = flags ? hold(c->held, PyArray_FROM_O(flags)) : NULL;
        if (!nans || (PyArray_CountNonzero(nans) &&
                      !(c->nan_settings = either(c->held, c->nan_settings, nans))))
            return false;
    }
    return true;
}

/* An objection counts only where the element is neither masked nor made NaN by a setting. */
static bool check_settings(scan_call *c) {
    int count = c->inputs - c->operands;
    format wide = widest_of(c->job.type);
    PyArrayObject *arrays[MAX_INPUTS];
    const char *objection;
    memcpy(arrays, c->input + c->operands, count * sizeof *arrays);
    if (!inspect_words(arrays, count, wide, find_objection, &c->job, &objection) ||
        (objection && !find_nan_settings(c)))
        return false;
    if (objection && (c->mask || c->nan_settings) &&
        (!(arrays[count] = either(c->held, c->mask, c->nan_settings)) ||
         !inspect_words(arrays, count + 1, wide, inspect_unflagged,
                        &(sieve){find_objection, &c->job, count}, &objection)))
        return false;
    return !objection || FAIL(PyExc_ValueError, "%s", objection);
}

bool check_values(scan_call *c) {
    const scan_op *op = c->job.op;
    c->nan_settings = NULL;
    for (int k = 0; op->needs_exact_inputs && !c->kernel->dtype && k < c->operands; k++)
        if (!check_exact(c, k))
            return false;
    return !op->objection || check_settings(c);
}

bool spread_nan_settings(scan_call *c) {
    if (!c->nan_settings)
        return true;
    format given = array_format(c->input[0]);
    PyObject *number = hold(c->held, PyFloat_FromDouble(NAN));
    PyArrayObject *nan = number ? hold(c->held, PyArray_FROM_O(number)) : NULL;
    nan = nan && !is_integer(given) ? cast_array(c->held, nan, given) : nan;
    return nan &&
           (c->input[0] = hold(c->held, PyArray_Where((PyObject *)c->nan_settings, (PyObject *)nan,
                                                      (PyObject *)c->input[0])));
}
