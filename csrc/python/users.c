#include "python/users.h"

#include "python/state/state.h"

static PyObject *owner_of(const scan_call *c) { return users_step_of(c->job.op)->owner; }

char operand_kind(format f) { return f == FORMAT_BOOL ? 'b' : is_integer(f) ? 'i' : 'f'; }

/* Scalars have no say in the type, so an event takes its stream's. */
static format floating_type(const scan_call *c) {
    format common = NO_FORMAT;
    if (c->kernel->dtype)
        return format_of(c->kernel->dtype);
    for (int k = 0; k < c->operands; k++) {
        format own = array_format(c->input[k]);
        if (!is_integer(own) && PyArray_NDIM(c->input[k]) &&
            (common = common == NO_FORMAT ? own : promote(common, own)) == NO_FORMAT)
            return NO_FORMAT;
    }
    if (common != NO_FORMAT)
        return common;
    bool has_stream = c->state && c->state->now.position;
    return has_stream ? format_of((PyArray_Descr *)c->state->now.objects[RESULT]) : FORMAT_F64;
}

bool find_users_types(scan_call *c) {
    char kinds[MAX_OPERANDS + 1] = {0};
    for (int k = 0; k < c->operands; k++) {
        format own = array_format(c->input[k]);
        if (domain_of(own) == COMPLEX || own == FORMAT_U64)
            return FAIL(PyExc_TypeError,
                        "%s has type %S, but a step takes only what float64, int64 or bool can "
                        "hold; cast it",
                        c->job.op->inputs[k].name, PyArray_DESCR(c->input[k]));
        kinds[k] = operand_kind(own);
    }
    if ((c->job.type = floating_type(c)) == NO_FORMAT)
        return PyErr_Occurred() ? false : FAIL(PyExc_ValueError, "the stream has no type");
    c->job.result = result_format(&c->job, 0);
    /* It is not part of the call, since a thread's stack may be small. */
    PyArrayObject *room = new_line(c->held, sizeof(users_run) / sizeof(word), FORMAT_F64);
    if (!room)
        return false;
    users_run *run = c->job.context = PyArray_DATA(room);
    atomic_init(&run->outcome, NOTHING_RAISED);
    PyObject *address = hold(c->held, PyObject_CallMethod(owner_of(c), "loops_for", "s", kinds));
    return address && (run->loops = PyLong_AsVoidPtr(address));
}

bool read_users_initial(scan_call *c) {
    PyArrayObject *words = hold(
        c->held, PyObject_CallMethod(owner_of(c), "words_of", "(O)", c->given->frame[INITIAL]));
    if (!words)
        return false;
    c->job.initial_pitch = PyArray_STRIDE(words, 0);
    c->initial = view_of(c->held, words, PyArray_NDIM(words) - 1, PyArray_DIMS(words) + 1,
                         PyArray_STRIDES(words) + 1, PyArray_BYTES(words));
    return c->initial;
}

bool check_outcome(scan_call *c) {
    const users_run *run = c->job.context;
    if (run->outcome == NOTHING_RAISED)
        return true;
    char kinds[MAX_OPERANDS + 1] = {0};
    for (int k = 0; run->outcome == STEP_RAISED && k < c->operands; k++)
        kinds[k] = operand_kind(array_format(c->input[k]));
    PyObject *nothing = PyObject_CallMethod(owner_of(c), "replay", "y#s", run->trace,
                                            (Py_ssize_t)sizeof run->trace, kinds);
    return hold(c->held, nothing) &&
           FAIL(PyExc_RuntimeError,
                "%s raised an exception that it does not repeat; it must be pure", c->job.op->name);
}

static bool read_names(users_step *s, PyObject *names) {
    s->traits.data = PyTuple_Size(names);
    for (int k = 0; k < smaller(s->traits.data, MAX_OPERANDS); k++)
        if (!(s->record.inputs[k].name = PyUnicode_AsUTF8AndSize(PyTuple_GetItem(names, k), NULL)))
            return false;
    return true;
}

static bool read_step(users_step *s, PyObject *args) {
    PyObject *names;
    const char *start, *kinds;
    Py_ssize_t start_bytes;
    int gives_tuple, forgets, has_result;
    if (!PyArg_ParseTuple(args, "OsO!y#sippp", &s->owner, &s->record.name, &PyTuple_Type, &names,
                          &start, &start_bytes, &kinds, &s->first_result, &gives_tuple, &forgets,
                          &has_result))
        return false;
    s->results = strlen(kinds);
    if ((size_t)start_bytes > sizeof s->step.blank || s->results > MAX_RESULTS ||
        s->first_result < 0 || s->first_result >= s->results)
        return FAIL(PyExc_ValueError, "a step has up to %d words, and as many results", MAX_WORDS);
    memcpy(s->step.blank, start, start_bytes);
    s->step.words = start_bytes / sizeof(word);
    s->traits.outputs = smaller(s->results - s->first_result, MAX_OUTPUTS);
    kinds += s->first_result;
    for (int k = 0; k < s->traits.outputs; k++)
        s->traits.results[k] = kinds[k] == 'f'   ? RESULT_VALUE
                               : kinds[k] == 'i' ? RESULT_INTEGER
                                                 : RESULT_FLAG;
    s->gives_tuple = gives_tuple, s->step.forgets = forgets, s->step.has_opaque_result = has_result;
    return read_names(s, names);
}

static PyObject *py_record_step(PyObject *Py_UNUSED(module), PyObject *args) {
    /* It is never freed, as no record is. */
    users_step *s = calloc(1, sizeof *s);
    if (!s || !read_step(s, args)) {
        free(s);
        return PyErr_Occurred() ? NULL : PyErr_NoMemory();
    }
    complete_users_step(s);
    Py_INCREF(args); /* which keeps the owner and the names */
    return PyLong_FromVoidPtr(&s->record);
}

PyMethodDef users_methods[] = {{"record_step", py_record_step, METH_VARARGS, NULL}, {0}};
