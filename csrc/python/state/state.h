/* A State is all that a scan keeps between chunks: a cursor, and a row for each key.
 *
 * A push never changes a row. It *stages* the next cursor and the next payloads beside them. To
 * *commit* is then only to take that cursor, so it cannot fail or be interrupted. The payloads are
 * moved in when the state is next entered. Until the commit, whoever reads it sees it as it was. */
#pragma once

#include "python/state/lock.h"
#include "python/state/store.h"

#include "scan/window/track.h"

/* The first fields of the package's Cursor. Each is None until a chunk has come. For a user's step,
 * GIVEN has the type of each operand, and RESULT that of the floating results. */
enum { KERNEL, GIVEN, RESULT, SECTION, CLOCK, LABELS, CURSOR_OBJECTS };

typedef struct {
    PyObject *objects[CURSOR_OBJECTS];
    ptrdiff_t position;
    int key_arrays; /* -1 before the first chunk */
    bool is_segmented;
    bool has_tracks;
    ptrdiff_t planes, lines; /* of a payload; for tracks, of an element */
    int status_plane;
    format element;  /* of those in tracks */
    job_times times; /* with no duration until a chunk has brought one */
} cursor;

/* The payload of a window's key. Any other has the planes of scan/saved.h. */
typedef struct {
    track whole;
    track *parts; /* one for each line, in place of the whole; or NULL */
} key_tracks;

INLINE track *tracks_in(key_tracks *k) { return k->parts ? k->parts : &k->whole; }
INLINE ptrdiff_t count_tracks(const key_tracks *k, const cursor *c) {
    return k->parts ? c->lines : c->lines > 0;
}

typedef struct {
    enum { NO_PUSH, STAGED, COMMITTED } status;
    cursor next;
    ptrdiff_t groups, *rows; /* of the keys that it has visited */
    word *payloads;
    staged_track *tracks;
    ptrdiff_t track_count;
    int64_t *ordinals;
} staged_push;

typedef struct state_object {
    PyObject_HEAD cursor now;
    key_store store;
    ptrdiff_t kept; /* rows; any later ones are the staged push's */
    staged_push push;
    state_lock lock;
} state_object;

extern PyTypeObject *state_class;

/* Refuses anything else. */
state_object *as_state(PyObject *object);

bool state_init(state_object *s);
void state_free(state_object *s);

/* Call one of these before any use, and `leave` after it. */
bool enter_to_read(state_object *s);
bool enter_to_change(state_object *s);
INLINE void leave(state_object *s) { lock_release(&s->lock); }

/* These do nothing unless a push is staged. */
void commit_push(state_object *s);
void abandon_push(state_object *s);

void copy_cursor(cursor *to, const cursor *from);
void release_cursor(cursor *c);
void set_object(cursor *c, int field, void *object);

/* A state whose keys have all gone may take any. */
INLINE void shape_payloads(state_object *s, const cursor *c) {
    if (!count_rows(&s->store))
        set_width(&s->store, c->has_tracks ? (ptrdiff_t)(sizeof(key_tracks) / sizeof(word))
                                           : c->planes * c->lines);
}

/* The last row takes its place. */
void forget_row(state_object *s, ptrdiff_t row);

/* Refuses keys of another number of arrays than the pushes have had. */
bool check_key_arrays(const cursor *c, const key_list *keys, const char *argument);

/* For a cursor that has a clock. */
timeline timeline_in(const cursor *c);

/* The ordinal of a key's latest time, or INT64_MIN if it has none. */
int64_t latest_ordinal(const cursor *c, const timeline *line, void *payload);
