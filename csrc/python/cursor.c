#include "python/cursor.h"

#include "scan/saved.h"

enum { GIVEN, RESULT, SECTION, POSITION, SEGMENTED, CLOCK, STATE, CURSOR_FIELDS };

static bool check_type(PyObject *before, PyArray_Descr *now) {
    return (PyArray_DescrCheck(before) && PyArray_EquivTypes((PyArray_Descr *)before, now)) ||
           FAIL(PyExc_ValueError, "this chunk has type %S, but the stream has %S", now, before);
}

static bool check_chunk(scan_call *c, PyObject *before[], PyObject *section) {
    if ((before[CLOCK] == Py_None) != !c->times)
        return FAIL(PyExc_ValueError, "times must be in every push or in none");
    if ((!c->kernel->dtype && !check_type(before[GIVEN], c->given_type)) ||
        !check_type(before[RESULT], result_type(c, 0)))
        return false;
    int is_same = PyObject_RichCompareBool(section, before[SECTION], Py_EQ);
    return is_same > 0 ||
           (!is_same &&
            FAIL(PyExc_ValueError, "this chunk has the cross-section %S, but the stream has %S",
                 section, before[SECTION]));
}

/* Planes that each have the cross-section in C order; with groups, a set of them for each. */
static PyObject *attach_states(scan_call *c, PyObject *earlier) {
    scan_job *job = &c->job;
    shape layout;
    layout.rank = 0;
    if (c->codes)
        layout.sizes[layout.rank++] = job->groups;
    layout.sizes[layout.rank++] = state_planes(job);
    layout.sizes[layout.rank++] = space_size(&job->set.across);
    PyArrayObject *state = new_like(c->held, NULL, &layout, FORMAT_F64);
    if (!state)
        return NULL;
    job->set.arrays[SLOT_STATE] = (operand){PyArray_BYTES(state), FORMAT_F64, FORMAT_F64, false};
    ptrdiff_t stride = sizeof(word);
    for (int d = job->set.across.rank - 1; d >= 0; stride *= job->set.across.dims[d--].size)
        job->set.across.dims[d].stride[SLOT_STATE] = stride;
    if (earlier == Py_None)
        return (PyObject *)state;

    /* A state that was unpickled from a network's buffer may not be aligned. */
    PyArrayObject *saved = hold(c->held, PyArray_FROM_OF(earlier, NPY_ARRAY_IN_ARRAY));
    if (!saved)
        return NULL;
    if (PyArray_NBYTES(saved) != PyArray_NBYTES(state))
        return PyErr_Format(PyExc_ValueError, "the stream's state has the wrong size");
    job->earlier_state = PyArray_BYTES(saved);
    return (PyObject *)state;
}

PyObject *advance_cursor(scan_call *c, PyObject *cursor) {
    static char no_reset;
    scan_job *job = &c->job;
    PyObject *section = shape_tuple(c->held, &c->section);
    PyObject *before[CURSOR_FIELDS] = {[SEGMENTED] = Py_False, [STATE] = Py_None};
    if (!section)
        return NULL;
    if (PyTuple_Size(cursor)) {
        for (int k = 0; k < CURSOR_FIELDS; k++)
            if (!(before[k] = PyTuple_GetItem(cursor, k)))
                return NULL;
        job->position = PyLong_AsSsize_t(before[POSITION]);
        if (job->position < 0 || job->position > PTRDIFF_MAX - c->length)
            return PyErr_Format(PyExc_ValueError, "the stream's position is out of range");
        /* Empty chunks do not fix the type. */
        if (job->position && !check_chunk(c, before, section))
            return NULL;
    }
    /* A reset in an earlier chunk may still be part of the state. */
    if (before[SEGMENTED] == Py_True && !is_segmented(job) && job->engine->keeps_resets)
        job->set.arrays[SLOT_RESET] = (operand){&no_reset, FORMAT_BOOL, FORMAT_BOOL, false};

    PyObject *state = c->length ? attach_states(c, before[STATE]) : before[STATE];
    PyObject *clock = c->times ? (PyObject *)PyArray_DESCR(c->times) : Py_None;
    PyObject *position =
        state ? hold(c->held, PyLong_FromSsize_t(job->position + c->length)) : NULL;
    return position
               ? hold(c->held,
                      PyTuple_Pack(CURSOR_FIELDS, c->given_type, result_type(c, 0), section,
                                   position, is_segmented(job) ? Py_True : Py_False, clock, state))
               : NULL;
}

PyObject *attach_marks(scan_call *c) {
    /* Lines share their marks as far as they share their resets. */
    bool has_own = c->reset && PyArray_NDIM(c->reset) == c->shape.rank;
    npy_intp sizes[MAX_RANK];
    for (int d = 0; d < c->shape.rank; d++)
        sizes[d] = d == c->axis ? c->length : has_own ? PyArray_DIM(c->reset, d) : 1;
    PyArrayObject *marks = hold(c->held, PyArray_ZEROS(c->shape.rank, sizes, NPY_UINT8, false));
    if (marks)
        attach(&c->job.set, c->along, SLOT_STATE, marks);
    return (PyObject *)marks;
}
