#include "python/state/push.h"

#include "base/control.h"
#include "python/options.h"
#include "python/scan.h"
#include "python/state/event.h"
#include "python/tensors.h"

enum { OPTIONS, CHUNK, OUT, RESETS, KEYS, ROW_TIMES, PUSH_ARGUMENTS };
/* The first fields of the package's Options. */
enum { COUNTED_KERNEL, TIMED_KERNEL, SETTINGS, FRAME, OPTION_FIELDS };

/* Takes over the result. If there is one, the push is committed, unless a signal's handler raises.
 */
static PyObject *conclude_push(state_object *s, PyObject *result) {
    if (result && PyErr_CheckSignals() < 0)
        Py_CLEAR(result);
    (result ? commit_push : abandon_push)(s);
    leave(s);
    return result;
}

PyObject *run_with_state(scan_call *c, PyObject *(*run)(scan_call *)) {
    state_object *s = c->state;
    if (!enter_to_read(s))
        return NULL;
    PyObject *result = run(c);
    if (s->lock.depth == 1)
        return hold(c->held, conclude_push(s, Py_XNewRef(result)));
    leave(s);
    return result;
}

/* The chunk has its coefficients first, as in a signature. */
static bool sort_arguments(holder *held, array_arguments *a, const op_traits *t,
                           PyObject *const given[], PyObject *const options[]) {
    int operands = operands_of(t);
    if (!check_count(PyTuple_Size(given[CHUNK]), operands) ||
        !check_count(PyTuple_Size(options[SETTINGS]), t->settings) ||
        !check_count(PyTuple_Size(options[FRAME]), FRAME_FIELDS))
        return false;
    for (int k = 0; k < operands; k++) {
        PyObject **operand = &a->input[k];
        *operand = PyTuple_GetItem(given[CHUNK], (k + t->coefficients) % operands);
        /* Only as an array does a list of numbers show whether it has kernels. */
        if (PyList_CheckExact(*operand) && PyList_Size(*operand) == 1 && is_plain(*operand) &&
            !(*operand = hold(held, PyArray_FROM_O(*operand))))
            return false;
    }
    for (int k = 0; k < t->settings; k++)
        a->input[operands + k] = PyTuple_GetItem(options[SETTINGS], k);
    for (int k = 0; k < FRAME_FIELDS; k++)
        a->frame[k] = PyTuple_GetItem(options[FRAME], k);
    a->frame[RESET] = given[RESETS];
    a->out = given[OUT];
    return true;
}

/* Whether the core can do without the adapters. The package reads the first push's duration, and
 * turns a stream's nullable integers into floats for a plain chunk. */
static bool goes_directly(const cursor *now, PyObject *chosen, const array_arguments *a,
                          bool has_times) {
    const kernel *k = chosen == Py_None ? NULL : kernel_in(chosen);
    if (!k || k->options.by_time != has_times ||
        (has_times && !(now->position && now->times.duration)))
        return false;
    bool shows_floats = now->position && record_of(k->op)->nullable_type && !k->dtype &&
                        is_integer(format_of((PyArray_Descr *)now->objects[RESULT]));
    return !shows_floats && (!k->dtype || format_of(k->dtype) != NO_FORMAT) && accepts(k->op, a);
}

static PyObject *push_directly(holder *held, state_object *s, PyObject *chosen, array_arguments *a,
                               PyObject *by, PyObject *times) {
    if (!(a->frame[BY] = prepare_keys(held, by)) ||
        (times != Py_None &&
         !(a->frame[TIMES] = (PyObject *)read_stream_times(held, times, s->now.objects[CLOCK]))))
        return NULL;
    scan_call c;
    c.held = held, c.kernel = kernel_in(chosen), c.given = a, c.is_nullable = false;
    c.state = s, c.as_object = chosen;
    return scan_values(&c);
}

static PyObject *push_through_adapters(holder *held, state_object *s, PyObject *options, int inputs,
                                       array_arguments *a, PyObject *by, PyObject *times) {
    a->frame[BY] = by, a->frame[TIMES] = times;
    PyObject *all = hold(held, new_tuple_of(a->input, inputs)), *frame, *pair, *result, *labels;
    if (!all || !(frame = new_frame(held, a->frame)) ||
        !(pair = hold(held, PyObject_CallMethod(options, "push", "OOOO", all, frame, a->out, s))) ||
        !PyArg_ParseTuple(pair, "OO", &result, &labels))
        return NULL;
    if (s->push.status == STAGED && s->push.next.position)
        set_object(&s->push.next, LABELS, labels);
    return result;
}

static PyObject *stage_chunk(holder *held, state_object *s, PyObject *const given[],
                             PyObject *const options[]) {
    const kernel *k = kernel_in(options[COUNTED_KERNEL]);
    const op_traits *t = record_of(k->op)->traits;
    PyObject *by = given[KEYS], *times = given[ROW_TIMES];
    array_arguments a;
    if (!sort_arguments(held, &a, t, given, options))
        return NULL;
    bool is_one_row = is_event(&a, t);
    if (is_one_row && (!read_event(held, &s->now, k, &a) || !(by = with_scalars_listed(held, by))))
        return NULL;
    PyObject *chosen = options[times == Py_None ? COUNTED_KERNEL : TIMED_KERNEL];
    bool has_lone_time = times != Py_None && is_single(times);
    if ((is_one_row || !has_lone_time) && goes_directly(&s->now, chosen, &a, times != Py_None))
        return push_directly(held, s, chosen, &a, by, times);
    if (is_one_row && has_lone_time && !(times = with_scalars_listed(held, times)))
        return NULL;
    return push_through_adapters(held, s, given[OPTIONS], inputs_of(t), &a, by, times);
}

static bool unpack(PyObject *tuple, PyObject *items[], int count) {
    for (int k = 0; k < count; k++)
        if (!(items[k] = PyTuple_GetItem(tuple, k)))
            return false;
    return true;
}

PyObject *push_chunk(state_object *s, PyObject *arguments) {
    PyObject *given[PUSH_ARGUMENTS], *options[OPTION_FIELDS];
    if (!unpack(arguments, given, PUSH_ARGUMENTS) ||
        !unpack(given[OPTIONS], options, OPTION_FIELDS) || !check_kernel(options[COUNTED_KERNEL]) ||
        (options[TIMED_KERNEL] != Py_None && !check_kernel(options[TIMED_KERNEL])) ||
        !enter_to_change(s))
        return NULL;
    holder held;
    held.count = 0;
    /* As in the dispatcher. */
    float_state saved = float_state_reset();
    PyObject *models = allocate_like(NULL);
    PyObject *result = release(&held, stage_chunk(&held, s, given, options));
    allocate_like(models);
    float_state_restore(&saved);
    return conclude_push(s, result);
}
