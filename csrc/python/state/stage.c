#include "python/state/stage.h"

#include "parallel/pages.h"
#include "python/lags.h"
#include "python/state/state.h"
#include "python/users.h"
#include "scan/lag/live.h"
#include "scan/saved.h"
#include "scan/segments.h"

static bool is_type(PyObject *type, PyArray_Descr *other) {
    return PyArray_EquivTypes((PyArray_Descr *)type, other);
}

static bool is_shape(PyObject *sizes, const shape *s) {
    bool is_same = PyTuple_Size(sizes) == s->rank;
    for (int d = 0; is_same && d < s->rank; d++)
        is_same = PyLong_AsSsize_t(PyTuple_GetItem(sizes, d)) == s->sizes[d];
    return is_same;
}

static bool refuse_chunk_type(const scan_call *c, PyArray_Descr *type, PyObject *had) {
    const op_traits *t = c->job.op->traits;
    bool may_cast = t->options & TAKES_DTYPE && t->results[0] != RESULT_PLACE;
    return FAIL(PyExc_ValueError, "this chunk has type %S, but the stream has %S%s", type, had,
                may_cast ? "; a stream with a dtype takes any" : "");
}

/* A scalar beside another operand has no say in the type. */
static bool check_chunk_type(const scan_call *c, PyObject *had) {
    bool has_type = c->operands == 1 || PyArray_NDIM(c->input[0]);
    return !has_type || is_type(had, c->given_type) || refuse_chunk_type(c, c->given_type, had);
}

static bool check_operand_kinds(const scan_call *c, PyObject *types) {
    for (int k = 0; k < c->operands; k++) {
        PyArray_Descr *had = (PyArray_Descr *)PyTuple_GetItem(types, k);
        if (!had)
            return false;
        if (PyArray_NDIM(c->input[k]) &&
            operand_kind(array_format(c->input[k])) != operand_kind(format_of(had)))
            return refuse_chunk_type(c, PyArray_DESCR(c->input[k]), (PyObject *)had);
    }
    return true;
}

static PyObject *given_types(const scan_call *c) {
    if (!c->job.op->is_users)
        return (PyObject *)c->given_type;
    PyObject *types[MAX_OPERANDS];
    for (int k = 0; k < c->operands; k++)
        types[k] = (PyObject *)type_of(array_format(c->input[k]));
    return hold(c->held, new_tuple_of(types, c->operands));
}

static PyArray_Descr *stream_type(const scan_call *c) {
    return c->job.op->is_users ? type_of(c->job.type) : result_type(c, 0);
}

static bool check_chunk(scan_call *c, const cursor *before) {
    PyObject *const *had = before->objects;
    if ((had[CLOCK] == Py_None) != !c->times)
        return FAIL(PyExc_ValueError, "times must be in every push or in none");
    if (c->times && !is_type(had[CLOCK], PyArray_DESCR(c->times)))
        return FAIL(PyExc_ValueError, "times has type %S, but the stream has %S",
                    PyArray_DESCR(c->times), had[CLOCK]);
    if (keeps_chunk_type(c->kernel) &&
        !(c->job.op->is_users ? check_operand_kinds : check_chunk_type)(c, had[GIVEN]))
        return false;
    /* A lag keeps the elements as they came, so each container can have its own type of result. */
    if (!is_lag(c->kernel) && !is_type(had[RESULT], stream_type(c)))
        return FAIL(PyExc_ValueError,
                    "the %s of this push would give the result the type %S, but the stream has %S",
                    c->inputs > c->operands ? "bounds" : "operands", stream_type(c), had[RESULT]);
    if (before->position > PTRDIFF_MAX - c->length)
        return FAIL(PyExc_ValueError, "the stream's position is out of range");
    return is_shape(had[SECTION], &c->section) ||
           FAIL(PyExc_ValueError, "this chunk has the cross-section %S, but the stream has %S",
                shape_tuple(c->held, &c->section), had[SECTION]);
}

/* Empty chunks fix nothing but the number of key arrays. */
static bool advance(scan_call *c, cursor *next, const key_list *keys) {
    static char no_reset;
    scan_job *job = &c->job;
    if (!next->position) {
        PyObject *section = shape_tuple(c->held, &c->section), *given;
        if (!section || !(given = given_types(c)))
            return false;
        set_object(next, KERNEL, c->as_object);
        set_object(next, GIVEN, given);
        set_object(next, RESULT, stream_type(c));
        set_object(next, SECTION, section);
        set_object(next, CLOCK, c->times ? (PyObject *)PyArray_DESCR(c->times) : Py_None);
    }
    /* A reset in an earlier chunk may still be part of the state. */
    if (next->is_segmented && !is_segmented(job) && job->engine->keeps_resets)
        job->set.arrays[SLOT_RESET] = (operand){&no_reset, FORMAT_BOOL, FORMAT_BOOL, false};
    job->position = next->position;
    next->position += c->length;
    next->key_arrays = keys->arrays;
    next->is_segmented = is_segmented(job);
    next->has_tracks = keeps_tracks(job->kernels->engine);
    next->planes = is_lag(c->kernel)  ? item_planes(PyArray_ITEMSIZE(c->input[0])) + 1
                   : next->has_tracks ? ((const window_kernels *)job->kernels)->inputs
                                      : state_planes(job);
    next->status_plane = parts_of(job->result) + job->kernels->status_plane;
    next->lines = space_size(&job->set.across);
    next->times = job->times;
    next->element = job->type;
    return true;
}

/* Never of no bytes, so that NULL means no memory. */
static void *allocate(ptrdiff_t count, ptrdiff_t each, size_t size) {
    size_t bytes;
    bool fits = !__builtin_mul_overflow(count, each, &bytes) &&
                !__builtin_mul_overflow(bytes, size, &bytes);
    void *memory = fits ? malloc(bytes ? bytes : 1) : NULL;
    if (memory)
        prefer_huge_pages(memory, bytes);
    return memory ? memory : PyErr_NoMemory();
}

static bool visit(scan_call *c, const key_list *keys, word *payloads) {
    staged_push *p = &c->state->push;
    int32_t *codes = c->codes && !keys->codes ? PyArray_DATA(c->codes) : NULL;
    if (codes && keys->count != c->length)
        return FAIL(PyExc_ValueError, "by has changed its length");
    if (!(p->rows = allocate(keys->count, 1, sizeof *p->rows)) ||
        (p->groups = visit_keys(&c->state->store, keys, codes, p->rows, payloads)) < 0)
        return false;
    if (keys->codes && p->groups != c->job.groups)
        return FAIL(PyExc_ValueError, "by has keys that are equal at one time, and not at another");
    c->job.groups = p->groups;
    return true;
}

/* Groups go on from copies of their payloads, in place. */
static bool stage_payloads(scan_call *c, const key_list *keys) {
    key_store *store = &c->state->store;
    staged_push *p = &c->state->push;
    if (store->width != p->next.planes * p->next.lines)
        return FAIL(PyExc_ValueError, "the stream's state has the wrong size");
    if (!(p->payloads = allocate(keys->count, store->width, sizeof(word))) ||
        !visit(c, keys, c->codes && c->state->kept ? p->payloads : NULL))
        return false;
    c->job.set.arrays[SLOT_STATE] = (operand){(char *)p->payloads, FORMAT_F64, FORMAT_F64, false};
    if (c->state->kept)
        c->job.earlier_state = c->codes ? (char *)p->payloads : payload_at(store, p->rows[0]);
    return true;
}

/* Gives each line a track of its own. That changes no result, so it is never undone. */
static bool split(key_tracks *k, ptrdiff_t lines, bool by_time) {
    track *parts = allocate(lines, 1, sizeof *parts);
    ptrdiff_t made = 0;
    while (parts && made < lines && copy_track(&parts[made], &k->whole, by_time, made, 1))
        made++;
    if (made == lines) {
        free_track(&k->whole);
        *k = (key_tracks){.parts = parts};
        return true;
    }
    while (made--)
        free_track(&parts[made]);
    free(parts);
    return PyErr_NoMemory();
}

static bool stage_tracks(scan_call *c) {
    scan_job *job = &c->job;
    key_store *store = &c->state->store;
    staged_push *p = &c->state->push;
    ptrdiff_t lines = p->next.lines;
    bool are_split = lines > 1 && has_own_segments(job);
    for (ptrdiff_t group = 0; lines > 1 && group < p->groups; group++)
        are_split |= ((key_tracks *)payload_at(store, p->rows[group]))->parts != NULL;
    job->tracks_per_group = are_split ? lines : lines > 0;
    if (!(job->tracks = p->tracks = allocate(p->groups, job->tracks_per_group, sizeof *p->tracks)))
        return false;
    for (ptrdiff_t group = 0; group < p->groups; group++) {
        key_tracks *k = payload_at(store, p->rows[group]);
        if (are_split && !k->parts && !split(k, lines, job->by_time))
            return false;
        for (ptrdiff_t line = 0; line < job->tracks_per_group; line++)
            p->tracks[p->track_count++] = stage_track(tracks_in(k) + line, are_split ? 1 : lines);
    }
    return true;
}

static bool recall_times(scan_call *c) {
    state_object *s = c->state;
    staged_push *p = &s->push;
    timeline line = timeline_in(&s->now);
    if (!(c->job.earlier_ordinals = p->ordinals = allocate(p->groups, 1, sizeof *p->ordinals)))
        return false;
    for (ptrdiff_t group = 0; group < p->groups; group++)
        p->ordinals[group] = latest_ordinal(&s->now, &line, payload_at(&s->store, p->rows[group]));
    return true;
}

/* A state has the cross-section in C order. */
static void order_lines(space *across) {
    ptrdiff_t stride = sizeof(word);
    for (int d = across->rank - 1; d >= 0; stride *= across->dims[d--].size)
        across->dims[d].stride[SLOT_STATE] = stride;
}

bool stage_push(scan_call *c) {
    state_object *s = c->state;
    staged_push *p = &s->push;
    key_list keys;
    if (p->status != NO_PUSH)
        return FAIL(PyExc_SystemError, "a push has run two kernels");
    if (!read_keys(c->held, c->given->frame[BY], &keys) ||
        !check_key_arrays(&s->now, &keys, "by") || (s->now.position && !check_chunk(c, &s->now)))
        return false;
    p->status = STAGED;
    p->groups = p->track_count = 0;
    p->rows = NULL, p->payloads = NULL, p->tracks = NULL, p->ordinals = NULL;
    copy_cursor(&p->next, &s->now);
    if (!advance(c, &p->next, &keys))
        return false;
    if (!c->length)
        return true;
    shape_payloads(s, &p->next);
    order_lines(&c->job.set.across);
    return (p->next.has_tracks ? visit(c, &keys, NULL) && stage_tracks(c)
                               : stage_payloads(c, &keys)) &&
           (!c->times || !s->kept || recall_times(c));
}
