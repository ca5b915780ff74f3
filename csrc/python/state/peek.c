#include "python/state/peek.h"

#include "base/control.h"
#include "base/convert.h"
#include "parallel/parallel.h"
#include "python/lags.h"
#include "python/scan.h"
#include "scan/lag/live.h"
#include "scan/step/later.h"
#include "scan/window/memo.h"

/* Writes the values of keys, as the rows of an array. */
typedef struct {
    state_object *state;
    PyArrayObject *rows;
    scan_job job; /* only where there are outputs */
    window_shape shape;
    word *outputs;       /* for tracks, and for states that are shown at a later time */
    bool gives_payloads; /* for a user's step, whose results the package works out */
} reader;

static void find_job(reader *r) {
    const cursor *now = &r->state->now;
    scan_job *job = &r->job;
    start_job(job, kernel_in(now->objects[KERNEL]));
    job->result = format_of((PyArray_Descr *)now->objects[RESULT]);
    job->type = now->has_tracks ? now->element : job->result;
    job->times = now->times;
    job->given_inputs = 0;
    choose_kernels(job);
}

static bool describe_lag(holder *held, scan_job *job, const cursor *now) {
    PyArray_Descr *given = (PyArray_Descr *)now->objects[GIVEN];
    PyArrayObject *fill;
    if (!read_fill(held, kernel_in(now->objects[KERNEL]), given, &fill))
        return false;
    job->is_datetime = PyDataType_ISDATETIME(given);
    job->type = job->result = job->is_datetime ? FORMAT_I64 : job->result;
    job->set.arrays[SLOT_X].stored = job->is_datetime ? FORMAT_I64 : format_of(given);
    job->set.arrays[SLOT_INITIAL].data = fill ? PyArray_BYTES(fill) : NULL;
    return true;
}

static bool start_reader(holder *held, reader *r, state_object *state, ptrdiff_t count,
                         PyArray_Descr *type, bool is_inclusive) {
    const cursor *now = &state->now;
    r->state = state, r->outputs = NULL;
    shape s;
    if ((r->gives_payloads = record_of(kernel_in(now->objects[KERNEL])->op)->is_users)) {
        s.rank = 3, s.sizes[0] = count, s.sizes[1] = now->planes, s.sizes[2] = now->lines;
        return (r->rows = new_like(held, NULL, &s, FORMAT_I64));
    }
    s.rank = 1 + PyTuple_Size(now->objects[SECTION]), s.sizes[0] = count;
    if (s.rank > MAX_RANK)
        return FAIL(PyExc_ValueError, "the stream's cross-section has too many axes");
    for (int d = 1; d < s.rank; d++)
        s.sizes[d] = PyLong_AsSsize_t(PyTuple_GetItem(now->objects[SECTION], d - 1));
    if (!(r->rows = new_array(held, NULL, &s, type)))
        return false;
    if (!now->lines || (is_inclusive && !now->has_tracks))
        return true;
    find_job(r);
    if (r->job.kernels->engine == ENGINE_LAG) {
        if (!describe_lag(held, &r->job, now))
            return false;
    } else if (now->has_tracks) {
        r->shape = window_shape_of(&r->job, r->job.by_time ? timeline_in(now) : (timeline){0});
        if (is_inclusive)
            include_own_time(&r->shape.ruler, &r->job);
        r->shape.ends_in_gap = !is_inclusive && !r->shape.ruler.exclusive;
    } else if (!((const step_kernels *)r->job.kernels)->traits->ages) {
        return true;
    }
    PyArrayObject *outputs = new_line(held, OUTPUTS * now->lines, FORMAT_F64);
    return outputs && (r->outputs = PyArray_DATA(outputs));
}

/* Without an `ordinal`, a window is the key's latest. */
static bool read_row(reader *r, ptrdiff_t index, ptrdiff_t row, const int64_t *ordinal) {
    const cursor *now = &r->state->now;
    planes values = {payload_at(&r->state->store, row), now->lines};
    if (now->has_tracks) {
        key_tracks *k = (key_tracks *)values.data;
        values.data = r->outputs;
        take_faults();
        for (ptrdiff_t line = 0; line < count_tracks(k, now); line++) {
            track *t = tracks_in(k) + line;
            if (r->job.kernels->engine == ENGINE_LAG
                    ? !show_lag(&r->job, t, planes_at(values, line))
                    : show_window(t, &t->memo, &r->shape, ordinal ? *ordinal : t->latest,
                                  planes_at(values, line)) == OUT_OF_MEMORY)
                return PyErr_NoMemory();
        }
    } else if (r->outputs) {
        timeline line = timeline_in(now);
        word time = word_of(bits_of_ordinal(&line, *ordinal));
        show_later(&r->job, values, now->lines, time, r->outputs);
        values.data = r->outputs;
    }
    if (r->gives_payloads)
        memcpy(PyArray_GETPTR1(r->rows, index), values.data, r->state->store.width * sizeof(word));
    else if (now->lines)
        convert()->narrow(PyArray_GETPTR1(r->rows, index), values, now->lines,
                          stored_format(r->rows));
    return true;
}

PyObject *running_values(holder *held, state_object *s) {
    if (!s->now.position)
        return Py_None;
    PyArray_Descr *type = (PyArray_Descr *)s->now.objects[RESULT];
    format f = format_of(type);
    reader r;
    if (!start_reader(held, &r, s, s->kept,
                      f == NO_FORMAT || is_integer(f) ? type : type_of(widest_of(f)), true))
        return NULL;
    for (ptrdiff_t row = 0; row < s->kept; row++)
        if (!read_row(&r, row, row, NULL))
            return NULL;
    PyObject *keys = s->now.key_arrays ? list_keys(held, &s->store, s->kept) : Py_None;
    return keys ? hold(held, PyTuple_Pack(2, keys, r.rows)) : NULL;
}

static bool check_peek(const cursor *now, const key_list *keys, PyObject *times) {
    if (times != Py_None && now->position && now->objects[CLOCK] == Py_None)
        return FAIL(PyExc_TypeError, "peek takes times only if the stream's pushes have them");
    if (!now->position)
        return FAIL(PyExc_ValueError, "there is nothing to peek at before the first element");
    if (now->key_arrays && !keys->arrays)
        return FAIL(PyExc_ValueError, "peek needs by, since the stream has keys");
    return check_key_arrays(now, keys, "by");
}

/* The times of a peek: one for each row, or one for all. */
static bool read_timeline(holder *held, const cursor *now, PyObject *given, ptrdiff_t count,
                          timeline *line) {
    PyArrayObject *times = read_stream_times(held, given, now->objects[CLOCK]);
    if (!times)
        return false;
    bool is_common = is_single(given);
    *line = timeline_in(now);
    line->data = PyArray_BYTES(times), line->stride = is_common ? 0 : PyArray_STRIDE(times, 0);
    if (!is_common && PyArray_SIZE(times) != count)
        return FAIL(PyExc_ValueError, "times has length %zd, but there are %zd rows",
                    PyArray_SIZE(times), count);
    for (ptrdiff_t at = 0; at < PyArray_SIZE(times); at++)
        if (is_missing_time(line, PyArray_ISDATETIME(times), ordinal_at(line, at)))
            return FAIL(PyExc_ValueError, "times must not be missing or infinite");
    return true;
}

static ptrdiff_t key_of_row(const key_list *keys, ptrdiff_t index) {
    return keys->codes
               ? smaller(((const uint32_t *)PyArray_DATA(keys->codes))[index], keys->count - 1)
               : index;
}

static bool flag_unknown(holder *held, PyArrayObject **flags, ptrdiff_t index, npy_intp count) {
    if (!*flags && !(*flags = hold(held, PyArray_ZEROS(1, &count, NPY_BOOL, false))))
        return false;
    PyArray_BYTES(*flags)[index] = true;
    return true;
}

PyObject *peek(holder *held, state_object *s, PyObject *by, PyObject *times) {
    const cursor *now = &s->now;
    key_list keys;
    if (!(by = with_scalars_listed(held, by)) || !(by = prepare_keys(held, by)) ||
        !read_keys(held, by, &keys) || !check_peek(now, &keys, times) ||
        (keys.codes &&
         !(keys.codes = hold(held, PyArray_FromArray(keys.codes, PyArray_DescrFromType(NPY_INT32),
                                                     NPY_ARRAY_IN_ARRAY | NPY_ARRAY_FORCECAST)))))
        return NULL;
    ptrdiff_t count = keys.codes ? PyArray_SIZE(keys.codes) : keys.count;
    timeline line = {0};
    reader r;
    PyArrayObject *unknown = NULL;
    if ((times != Py_None && !read_timeline(held, now, times, count, &line)) ||
        !start_reader(held, &r, s, count, (PyArray_Descr *)now->objects[RESULT], !line.data))
        return NULL;
    for (ptrdiff_t index = 0; index < count; index++) {
        ptrdiff_t row = find_row(&s->store, &keys, key_of_row(&keys, index));
        if (row == KEY_ERROR)
            return NULL;
        if (row == UNKNOWN_KEY || row >= s->kept) {
            if (!flag_unknown(held, &unknown, index, count))
                return NULL;
            continue;
        }
        int64_t ordinal = line.data ? ordinal_at(&line, index) : 0;
        if (line.data && ordinal < latest_ordinal(now, &line, payload_at(&s->store, row)))
            return PyErr_Format(
                PyExc_ValueError,
                "times must not be before the latest that was pushed, but it is in row %zd", index);
        if (!read_row(&r, index, row, line.data ? &ordinal : NULL))
            return NULL;
    }
    return hold(held, PyTuple_Pack(2, r.rows, unknown ? (PyObject *)unknown : Py_None));
}
