#include "python/state/contents.h"

#include "python/lags.h"
#include "scan/lag/live.h"

/* The flags of a saved element. */
enum { IS_MISSING = 1, BEGINS_RUN = 2 };

PyObject *cursor_fields(holder *held, const cursor *c) {
    PyObject *const *o = c->objects;
    PyObject *key_arrays = c->key_arrays < 0 ? Py_None : hold(held, PyLong_FromLong(c->key_arrays));
    return key_arrays
               ? hold(held, Py_BuildValue("OOOOOOnOOi", o[KERNEL], o[GIVEN], o[RESULT], o[SECTION],
                                          o[CLOCK], o[LABELS], c->position, key_arrays,
                                          c->is_segmented ? Py_True : Py_False, c->status_plane))
               : NULL;
}

static void *new_zeros(holder *held, PyObject **array, int type, int rank, npy_intp *sizes) {
    return (*array = hold(held, PyArray_ZEROS(rank, sizes, type, false)))
               ? PyArray_DATA((PyArrayObject *)*array)
               : NULL;
}

static PyObject *export_payloads(holder *held, const state_object *s) {
    PyObject *array;
    word *to =
        new_zeros(held, &array, NPY_UINT64, 3, (npy_intp[]){s->kept, s->now.planes, s->now.lines});
    for (ptrdiff_t row = 0, width = s->store.width; to && row < s->kept; row++)
        memcpy(to + row * width, payload_at(&s->store, row), width * sizeof(word));
    return array;
}

/* By count a saved tail begins where a pane does, so it may begin before the kept elements. */
static ptrdiff_t saved_length(const track *t, const kernel *k) {
    bool has_older = !is_lag(k) && !k->options.by_time && t->first < t->cut;
    return t->end - (has_older ? t->cut - (ptrdiff_t)k->options.parameters[WINDOW_SIZE] : t->first);
}

static ptrdiff_t tail_length(const state_object *s, ptrdiff_t row) {
    key_tracks *k = payload_at(&s->store, row);
    ptrdiff_t length = 0;
    for (ptrdiff_t line = 0; line < count_tracks(k, &s->now); line++)
        length =
            larger(length, saved_length(tracks_in(k) + line, kernel_in(s->now.objects[KERNEL])));
    return length;
}

typedef struct {
    word *values;
    uint8_t *flags;
    int64_t *times;
    ptrdiff_t operands, lines;
    timeline line;
} saved_rows;

/* Writes a track's elements before the saved row `end`, from one of the lines on. */
static void export_track(const saved_rows *to, const track *t, ptrdiff_t end, ptrdiff_t first_line,
                         const cursor *now) {
    ptrdiff_t lines = t->ring.lines;
    bool has_gaps = now->planes > to->operands;
    for (ptrdiff_t at = t->first, row = end - (t->end - at); at < t->end; at++, row++) {
        const word *element = ring_row(&t->ring, at);
        if (now->objects[CLOCK] != Py_None)
            to->times[row] = bits_of_ordinal(&to->line, bits_of(element[t->ring.pitch - 1]));
        for (ptrdiff_t line = 0; line < lines; line++) {
            if (has_gaps && isnan(element[to->operands * lines + line]))
                continue;
            to->flags[row * to->lines + first_line + line] = 0;
            for (ptrdiff_t k = 0; k < to->operands; k++)
                to->values[(row * to->operands + k) * to->lines + first_line + line] =
                    element[k * lines + line];
        }
    }
}

static PyObject *export_tails(holder *held, const state_object *s) {
    const cursor *now = &s->now;
    const kernel *k = kernel_in(now->objects[KERNEL]);
    PyObject *values, *flags, *times, *of_keys;
    int64_t *lengths = new_zeros(held, &of_keys, NPY_INT64, 1, (npy_intp[]){s->kept}), total = 0;
    for (ptrdiff_t row = 0; lengths && row < s->kept; row++)
        total += lengths[row] = tail_length(s, row);
    saved_rows to = {.operands = record_of(k->op)->traits->data, .lines = now->lines};
    if (is_lag(k))
        to.operands = item_planes(PyDataType_ELSIZE((PyArray_Descr *)now->objects[GIVEN]));
    if (!lengths ||
        !(to.values = new_zeros(held, &values, NPY_UINT64, 3,
                                (npy_intp[]){total, to.operands, to.lines})) ||
        !(to.flags = new_zeros(held, &flags, NPY_UINT8, 2, (npy_intp[]){total, to.lines})) ||
        !(to.times = new_zeros(held, &times, NPY_UINT64, 1, (npy_intp[]){total})))
        return NULL;
    to.line = k->options.by_time ? timeline_in(now) : to.line;
    memset(to.flags, IS_MISSING, total * to.lines);
    for (ptrdiff_t row = 0, end = 0; row < s->kept; row++) {
        key_tracks *own = payload_at(&s->store, row);
        end += lengths[row];
        for (ptrdiff_t line = 0; line < count_tracks(own, now); line++) {
            const track *t = tracks_in(own) + line;
            export_track(&to, t, end, line, now);
            if (saved_length(t, k) < lengths[row])
                to.flags[(end - saved_length(t, k)) * to.lines + line] |= BEGINS_RUN;
        }
    }
    return hold(held, PyTuple_Pack(4, values, flags, times, of_keys));
}

PyObject *export_contents(holder *held, state_object *s) {
    PyObject *fields = cursor_fields(held, &s->now), *keys = Py_None, *payloads = Py_None;
    if (!fields || (s->now.position &&
                    (!(keys = list_keys(held, &s->store, s->kept)) ||
                     !(payloads = (s->now.has_tracks ? export_tails : export_payloads)(held, s)))))
        return NULL;
    return hold(held, PyTuple_Pack(3, fields, keys, payloads));
}

static bool are_given_types(PyObject *given, PyObject *kernel) {
    const scan_op *op = record_of(kernel_in(kernel)->op);
    if (!op->is_users)
        return PyArray_DescrCheck(given);
    bool are_types = PyTuple_Check(given) && PyTuple_Size(given) == op->traits->data;
    for (int k = 0; are_types && k < op->traits->data; k++) {
        PyObject *type = PyTuple_GetItem(given, k);
        are_types = PyArray_DescrCheck(type) && format_of((PyArray_Descr *)type) != NO_FORMAT;
    }
    return are_types;
}

static bool read_cursor(cursor *c, PyObject *fields) {
    PyObject *o[CURSOR_OBJECTS], *key_arrays;
    ptrdiff_t position, lines = 1;
    int is_segmented;
    if (!PyArg_ParseTuple(fields, "OOOOOOnOpi", &o[KERNEL], &o[GIVEN], &o[RESULT], &o[SECTION],
                          &o[CLOCK], &o[LABELS], &position, &key_arrays, &is_segmented,
                          &c->status_plane))
        return false;
    c->key_arrays = key_arrays == Py_None ? -1 : PyLong_AsLong(key_arrays);
    set_object(c, LABELS, o[LABELS]);
    if (!position || PyErr_Occurred())
        return !PyErr_Occurred();
    if (!check_kernel(o[KERNEL]))
        return false;
    bool is_valid = position > 0 && c->key_arrays >= 0 && are_given_types(o[GIVEN], o[KERNEL]) &&
                    PyArray_DescrCheck(o[RESULT]) && PyTuple_Check(o[SECTION]) &&
                    (kernel_in(o[KERNEL])->options.by_time ? PyArray_DescrCheck(o[CLOCK])
                                                           : o[CLOCK] == Py_None);
    for (Py_ssize_t d = 0; is_valid && d < PyTuple_Size(o[SECTION]); d++) {
        ptrdiff_t size = PyLong_AsSsize_t(PyTuple_GetItem(o[SECTION], d));
        is_valid = size >= 0 && !__builtin_mul_overflow(lines, size, &lines);
    }
    if (!is_valid || (c->position && lines != c->lines))
        return FAIL(PyExc_ValueError, "the cursor does not fit the state");
    for (int k = 0; k < CURSOR_OBJECTS; k++)
        set_object(c, k, o[k]);
    c->position = position, c->lines = lines, c->is_segmented = is_segmented;
    c->has_tracks = keeps_tracks(kernel_in(o[KERNEL])->op->engine);
    return true;
}

bool restore_contents(holder *held, state_object *s, PyObject *fields, PyObject *given_keys,
                      PyObject *payloads) {
    cursor *now = &s->now;
    if (!read_cursor(now, fields))
        return false;
    if (!now->position)
        return true;
    key_list keys;
    PyObject *columns = now->key_arrays ? hold(held, PyTuple_Pack(1, given_keys)) : Py_None;
    if (!columns || !read_keys(held, columns, &keys))
        return false;
    PyArrayObject *words = NULL, *rows = new_line(held, keys.count, FORMAT_I64);
    if (!rows || (!now->has_tracks && !(words = hold(held, PyArray_FROM_OTF(payloads, NPY_UINT64,
                                                                            NPY_ARRAY_IN_ARRAY)))))
        return false;
    if (words && (s->kept || PyArray_NDIM(words) != 3 || PyArray_DIM(words, 0) != keys.count ||
                  PyArray_DIM(words, 2) != now->lines || now->status_plane < 1 ||
                  PyArray_DIM(words, 1) <= now->status_plane + (now->key_arrays > 0)))
        return FAIL(PyExc_ValueError, "the payloads do not fit the state");
    now->planes = words ? PyArray_DIM(words, 1) : now->planes;
    shape_payloads(s, now);
    ptrdiff_t groups = visit_keys(&s->store, &keys, NULL, PyArray_DATA(rows), NULL);
    s->kept = count_rows(&s->store);
    if (groups != keys.count)
        return groups >= 0 && FAIL(PyExc_ValueError, "some keys are equal");
    for (ptrdiff_t row = 0; words && row < groups; row++)
        memcpy(payload_at(&s->store, row), PyArray_GETPTR1(words, row),
               s->store.width * sizeof(word));
    return true;
}

static bool copy_tracks(key_tracks *to, key_tracks *from, const cursor *now) {
    if (from->parts && !(to->parts = calloc(now->lines, sizeof *to->parts)))
        return false;
    for (ptrdiff_t line = 0; line < count_tracks(from, now); line++) {
        const track *t = tracks_in(from) + line;
        if (!copy_track(tracks_in(to) + line, t, now->objects[CLOCK] != Py_None, 0, t->ring.lines))
            return false;
    }
    return true;
}

/* Gives it the other's cursor, and an empty row for each of the keys. */
static bool start_like(holder *held, state_object *s, const state_object *other,
                       const key_list *keys) {
    cursor blank = s->now;
    copy_cursor(&s->now, &other->now);
    release_cursor(&blank);
    shape_payloads(s, &s->now);
    if (!keys || !s->now.position)
        return true;
    PyArrayObject *rows = new_line(held, keys->count, FORMAT_I64);
    return rows && visit_keys(&s->store, keys, NULL, PyArray_DATA(rows), NULL) >= 0;
}

bool take_from(holder *held, state_object *s, state_object *other, const key_list *keys) {
    enum { FILLED = -1 };
    if (s->now.key_arrays < 0 && !start_like(held, s, other, keys))
        return false;
    if (other->kept && (s->store.width != other->store.width || s->now.lines != other->now.lines ||
                        s->now.has_tracks != other->now.has_tracks))
        return FAIL(PyExc_ValueError, "the states are not of one scan");
    for (ptrdiff_t index = 0; index < (keys ? keys->count : other->kept); index++) {
        ptrdiff_t row = keys ? find_row(&other->store, keys, index) : index, own;
        if (row == UNKNOWN_KEY || row >= other->kept)
            continue;
        if (row == KEY_ERROR || (own = adopt_key(&s->store, &other->store, row)) == KEY_ERROR)
            return false;
        if (row_at(&s->store, own)[MARK] == FILLED)
            continue;
        row_at(&s->store, own)[MARK] = FILLED;
        void *to = payload_at(&s->store, own), *from = payload_at(&other->store, row);
        if (!s->now.has_tracks)
            memcpy(to, from, s->store.width * sizeof(word));
        else if (!copy_tracks(to, from, &s->now))
            return PyErr_NoMemory();
    }
    s->kept = count_rows(&s->store);
    return true;
}
