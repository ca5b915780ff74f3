#include "python/state/state.h"

#include "python/options.h"

enum { AHEAD = 32 };

PyTypeObject *state_class;

state_object *as_state(PyObject *object) {
    return Py_TYPE(object) == state_class
               ? (state_object *)object
               : (void *)PyErr_Format(PyExc_TypeError, "this is no State");
}

bool state_init(state_object *s) {
    for (int k = 0; k < CURSOR_OBJECTS; k++)
        s->now.objects[k] = Py_NewRef(Py_None);
    s->now.key_arrays = -1;
    return store_init(&s->store) && lock_init(&s->lock);
}

void copy_cursor(cursor *to, const cursor *from) {
    *to = *from;
    for (int k = 0; k < CURSOR_OBJECTS; k++)
        Py_INCREF(to->objects[k]);
}

void set_object(cursor *c, int field, void *object) {
    PyObject *old = c->objects[field];
    c->objects[field] = Py_NewRef((PyObject *)object);
    Py_DECREF(old);
}

void release_cursor(cursor *c) {
    for (int k = 0; k < CURSOR_OBJECTS; k++)
        Py_CLEAR(c->objects[k]);
}

static void free_tracks(const state_object *s, ptrdiff_t row) {
    key_tracks *k = payload_at(&s->store, row);
    for (ptrdiff_t line = 0; line < count_tracks(k, &s->now); line++)
        free_track(tracks_in(k) + line);
    free(k->parts);
}

void forget_row(state_object *s, ptrdiff_t row) {
    if (s->now.has_tracks)
        free_tracks(s, row);
    s->kept--;
    remove_row(&s->store, row);
}

static void end_push(staged_push *p) {
    p->status = NO_PUSH;
    free(p->rows), free(p->payloads), free(p->tracks), free(p->ordinals);
    release_cursor(&p->next);
}

void commit_push(state_object *s) {
    if (s->push.status != STAGED)
        return;
    cursor old = s->now;
    s->now = s->push.next, s->push.next = old;
    s->kept = count_rows(&s->store);
    s->push.status = COMMITTED;
}

void abandon_push(state_object *s) {
    staged_push *p = &s->push;
    if (p->status != STAGED)
        return;
    for (ptrdiff_t k = 0; k < p->track_count; k++)
        abandon_track(&p->tracks[k]);
    for (ptrdiff_t row = count_rows(&s->store); row-- > s->kept;) {
        if (p->next.has_tracks)
            free(((key_tracks *)payload_at(&s->store, row))->parts);
        remove_row(&s->store, row);
    }
    trim_store(&s->store);
    end_push(p);
}

/* Moves the payloads of a committed push into their rows. */
static void settle(state_object *s) {
    staged_push *p = &s->push;
    ptrdiff_t width = s->store.width;
    if (p->status != COMMITTED)
        return;
    for (ptrdiff_t k = 0; k < p->track_count; k++)
        commit_track(&p->tracks[k]);
    for (ptrdiff_t group = 0; p->payloads && group < p->groups; group++) {
        prefetch_row(&s->store, p->rows[smaller(group + AHEAD, p->groups - 1)]);
        memcpy(payload_at(&s->store, p->rows[group]), p->payloads + group * width,
               width * sizeof(word));
    }
    end_push(p);
}

void state_free(state_object *s) {
    settle(s);
    for (ptrdiff_t row = 0; s->now.has_tracks && row < count_rows(&s->store); row++)
        free_tracks(s, row);
    store_free(&s->store);
    release_cursor(&s->now);
    lock_free(&s->lock);
}

bool enter_to_read(state_object *s) {
    if (!lock_acquire(&s->lock))
        return false;
    settle(s);
    return true;
}

bool enter_to_change(state_object *s) {
    if (!enter_to_read(s))
        return false;
    if (s->lock.depth == 1)
        return true;
    leave(s);
    return FAIL(PyExc_RuntimeError, "the stream is in the middle of a push or of another call");
}

bool check_key_arrays(const cursor *c, const key_list *keys, const char *argument) {
    return c->key_arrays < 0 || c->key_arrays == keys->arrays ||
           FAIL(PyExc_ValueError, "%s has %d arrays of keys, but earlier pushes had %d", argument,
                keys->arrays, c->key_arrays);
}

timeline timeline_in(const cursor *c) {
    format f = format_of((PyArray_Descr *)c->objects[CLOCK]);
    return timeline_for(f == NO_FORMAT ? FORMAT_I64 : f,
                        kernel_in(c->objects[KERNEL])->options.reverse, NULL, 0);
}

int64_t latest_ordinal(const cursor *c, const timeline *line, void *payload) {
    if (!c->lines)
        return INT64_MIN;
    if (c->has_tracks) {
        const track *t = tracks_in(payload);
        return t->first < t->end ? t->latest : INT64_MIN;
    }
    /* It is a step's last word, and the same in every line. With keys, the plane after the status
     * is 0 until the key has begun. */
    const integer_word *status = (integer_word *)payload + c->status_plane * c->lines;
    bool has_begun = !c->key_arrays || status[c->lines];
    return has_begun ? ordinal_of(line, status[-c->lines]) : INT64_MIN;
}
