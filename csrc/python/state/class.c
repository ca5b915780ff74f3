#include "python/state/class.h"

#include "base/control.h"
#include "python/state/contents.h"
#include "python/state/peek.h"
#include "python/state/push.h"
#include "scan/window/memo.h"

static bool take_from_all(holder *held, state_object *s, PyObject *layers, PyObject *by) {
    key_list keys;
    if (!(by = prepare_keys(held, by)) || !read_keys(held, by, &keys))
        return false;
    for (Py_ssize_t k = PyTuple_Size(layers); k--;) {
        state_object *other = as_state(PyTuple_GetItem(layers, k));
        if (!other || !enter_to_read(other))
            return false;
        bool is_taken = take_from(held, s, other, by == Py_None ? NULL : &keys);
        leave(other);
        if (!is_taken)
            return false;
    }
    return true;
}

static PyObject *construct(PyTypeObject *class, PyObject *layers, PyObject *keywords) {
    holder held = {0};
    PyObject *by = keywords ? PyDict_GetItemString(keywords, "by") : NULL;
    state_object *self = hold(&held, PyType_GenericAlloc(class, 0));
    return release(&held,
                   self && state_init(self) && take_from_all(&held, self, layers, by ? by : Py_None)
                       ? self
                       : NULL);
}

/* A key of a user's own class may refer to its stream. Clearing that key breaks the cycle. */
static int traverse(state_object *self, visitproc visit, void *arg) {
    for (ptrdiff_t row = 0; self->store.objects && row < count_rows(&self->store); row++) {
        Py_VISIT(self->store.objects[row].value);
        Py_VISIT(self->store.objects[row].shown);
    }
    Py_VISIT(Py_TYPE((PyObject *)self));
    return 0;
}

static void destroy(state_object *self) {
    PyTypeObject *class = Py_TYPE((PyObject *)self);
    PyObject_GC_UnTrack(self);
    state_free(self);
    PyObject_GC_Del(self);
    Py_DECREF(class);
}

static bool drop(holder *held, state_object *s, PyObject *by) {
    key_list keys;
    if (by == Py_None)
        return FAIL(PyExc_TypeError, "the missing key is [None]");
    if (!(by = with_scalars_listed(held, by)) || !(by = prepare_keys(held, by)) ||
        !read_keys(held, by, &keys) || (keys.count && !check_key_arrays(&s->now, &keys, "it")))
        return false;
    /* A key that is refused must leave the others in place. */
    for (ptrdiff_t index = 0; keys.columns && !keys.codes && index < keys.count; index++)
        if (find_row(&s->store, &keys, index) == KEY_ERROR)
            return false;
    for (ptrdiff_t index = 0; index < keys.count; index++) {
        ptrdiff_t row = find_row(&s->store, &keys, index);
        if (row == KEY_ERROR)
            return false;
        if (row != UNKNOWN_KEY)
            forget_row(s, row);
    }
    trim_store(&s->store);
    return true;
}

static PyObject *expire(holder *held, state_object *s, PyObject *time, bool is_inclusive) {
    if (!s->now.position || s->now.key_arrays < 1 || s->now.objects[CLOCK] == Py_None)
        return PyErr_Format(PyExc_ValueError, "only a state with keys and times can expire");
    PyArrayObject *times = read_stream_times(held, time, s->now.objects[CLOCK]);
    if (!times || !check_count(PyArray_SIZE(times), 1))
        return NULL;
    timeline line = timeline_in(&s->now);
    line.data = PyArray_BYTES(times);
    int64_t limit = ordinal_at(&line, 0);
    ptrdiff_t before = s->kept;
    for (ptrdiff_t row = before; row--;) {
        int64_t latest = latest_ordinal(&s->now, &line, payload_at(&s->store, row));
        if (latest < limit || (is_inclusive && latest == limit))
            forget_row(s, row);
    }
    trim_store(&s->store);
    return hold(held, PyLong_FromSsize_t(before - s->kept));
}

static ptrdiff_t count_bytes(const state_object *s) {
    const key_store *store = &s->store;
    ptrdiff_t row_bytes =
        (PAYLOAD + store->width) * sizeof(word) + (store->objects ? sizeof(key_object) : 0);
    ptrdiff_t bytes =
        sizeof *s + (sizeof(table_entry) << store->table.bits) + store->capacity * row_bytes;
    for (ptrdiff_t row = 0; s->now.has_tracks && row < s->kept; row++) {
        key_tracks *k = payload_at(store, row);
        for (ptrdiff_t line = 0; line < count_tracks(k, &s->now); line++)
            bytes += ring_bytes(&tracks_in(k)[line].ring) + memo_bytes(tracks_in(k)[line].memo) +
                     (k->parts ? sizeof(track) : 0);
    }
    return bytes;
}

typedef enum {
    CURSOR,
    COUNT,
    BYTES,
    PEEK,
    RUNNING_VALUES,
    CONTENTS,
    /* and those that change it */ DROP,
    EXPIRE,
    RESTORE
} action;

static PyObject *act(holder *held, state_object *s, action a, PyObject *const *args) {
    switch (a) {
    case CURSOR: return cursor_fields(held, &s->now);
    case COUNT: return hold(held, PyLong_FromSsize_t(s->kept));
    case BYTES: return hold(held, PyLong_FromSsize_t(count_bytes(s)));
    case PEEK: return peek(held, s, args[0], args[1]);
    case RUNNING_VALUES: return running_values(held, s);
    case CONTENTS: return export_contents(held, s);
    case DROP: return drop(held, s, args[0]) ? Py_None : NULL;
    case EXPIRE: return expire(held, s, args[0], args[1] == Py_True);
    default: return restore_contents(held, s, args[0], args[1], args[2]) ? Py_None : NULL;
    }
}

static PyObject *call_method(state_object *s, action a, PyObject *const *args) {
    if (!(a < DROP ? enter_to_read : enter_to_change)(s))
        return NULL;
    holder held;
    held.count = 0;
    float_state saved = float_state_reset();
    PyObject *result = release(&held, act(&held, s, a, args));
    float_state_restore(&saved);
    leave(s);
    return result;
}

#define DEFINE_METHOD(name, action, arguments)                                                     \
    static PyObject *py_##name(state_object *self, PyObject *const *args, Py_ssize_t count) {      \
        return check_count(count, arguments) ? call_method(self, action, args) : NULL;             \
    }

DEFINE_METHOD(cursor, CURSOR, 0)
DEFINE_METHOD(count, COUNT, 0)
DEFINE_METHOD(bytes, BYTES, 0)
DEFINE_METHOD(peek, PEEK, 2)
DEFINE_METHOD(running_values, RUNNING_VALUES, 0)
DEFINE_METHOD(contents, CONTENTS, 0)
DEFINE_METHOD(drop, DROP, 1)
DEFINE_METHOD(expire, EXPIRE, 2)
DEFINE_METHOD(restore, RESTORE, 3)

bool add_state_class(PyObject *module) {
    static PyMethodDef methods[] = {
        {"cursor", FASTCALL(py_cursor), NULL},
        {"count", FASTCALL(py_count), NULL},
        {"__sizeof__", FASTCALL(py_bytes), NULL},
        {"peek", FASTCALL(py_peek), NULL},
        {"running_values", FASTCALL(py_running_values), NULL},
        {"contents", FASTCALL(py_contents), NULL},
        {"drop", FASTCALL(py_drop), NULL},
        {"expire", FASTCALL(py_expire), NULL},
        {"restore", FASTCALL(py_restore), NULL},
        {0},
    };
    static PyType_Slot slots[] = {{Py_tp_new, construct},        {Py_tp_dealloc, destroy},
                                  {Py_tp_traverse, traverse},    {Py_tp_methods, methods},
                                  {Py_mp_subscript, push_chunk}, {0}};
    static PyType_Spec spec = {"ascan._core.State", sizeof(state_object), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_HAVE_GC,
                               slots};
    state_class = (PyTypeObject *)PyType_FromSpec(&spec);
    return PyModule_AddObjectRef(module, "State", (PyObject *)state_class) == 0 && watch_forks();
}
