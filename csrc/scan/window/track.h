/* A track is what a stream keeps of one run of windows: the elements of its latest window, and
 * where its pane began. It covers all the lines, unless they have differed in their resets. */
#pragma once

#include "scan/window/kernels.h"
#include "scan/window/ruler.h"

/* Positions count all the elements that have come, and never go back. Zeros are an empty track. */
typedef struct {
    element_ring ring;            /* by time, the last word of a row is its ordinal */
    ptrdiff_t first, end;         /* of the elements that are kept */
    ptrdiff_t cut;                /* where the latest pane begins */
    ptrdiff_t tied;               /* by time: where the elements of the latest time begin */
    int64_t latest, last_in_pane; /* ordinals */
    struct memo *memo;            /* optional; one allocation */
} track;

/* How a stream's windows slide. */
typedef struct {
    const window_kernels *kernels;
    const word *parameters;
    format type, result;
    bool by_time, exclusive;
    bool ends_in_gap; /* each window is that of a missing element which is not in the track */
    ptrdiff_t size;   /* by count */
    ruler ruler;      /* by time */
    int inputs;       /* planes in a row of the ring */
} window_shape;

window_shape window_shape_of(const scan_job *job, timeline line);

/* A track during a push. Its home stays as it was: new elements go into free rows of the ring, or
 * else into a new ring. */
typedef struct staged_track {
    track next, *home;
} staged_track;

INLINE staged_track stage_track(track *home, ptrdiff_t lines) {
    home->ring.lines = lines;
    return (staged_track){*home, home};
}

void commit_track(staged_track *s);
void abandon_track(staged_track *s);

/* Starts a run whose first `phase` elements are not needed. */
INLINE void restart_track(staged_track *s, ptrdiff_t phase) {
    s->next.first = s->next.end += phase;
    s->next.cut = s->next.end - phase;
}

/* Gives the row for a new element's inputs, or NULL if there is no memory. */
word *extend_track(staged_track *s, const window_shape *shape, int64_t ordinal);

/* The first position up to `cut` that is in the window of an ordinal. */
ptrdiff_t find_start(const track *t, const ruler *r, int64_t ordinal, ptrdiff_t cut);

/* Copies some of the lines. Returns whether there was memory. */
bool copy_track(track *to, const track *from, bool by_time, ptrdiff_t first_line, ptrdiff_t lines);
void free_track(track *t);

INLINE ptrdiff_t ring_bytes(const element_ring *r) { return r->length * r->pitch * sizeof(word); }
