/* A track is what a stream keeps of one run of windows: the elements of its latest window, and
 * where its pane began. It covers all the lines, unless they have differed in their resets.
 *
 * It also has a memo of summaries: the current pane's prefix, and the suffixes of the pane before.
 * With that a window costs O(1), and O(w) once in each pane. The memo follows from the elements, so
 * it is never saved or copied, and may be thrown away. */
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
    struct memo *memo;
} track;

/* How a stream's windows slide. */
typedef struct {
    const window_kernels *kernels;
    const word *parameters;
    bool by_time, exclusive;
    ptrdiff_t size; /* by count */
    ruler ruler;    /* by time */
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

/* Writes the results of the latest window; by time, of the window at `ordinal`, which must not be
 * before the latest. Returns the faults, or OUT_OF_MEMORY. */
int show_window(const track *t, struct memo **memo, const window_shape *shape, int64_t ordinal,
                planes outputs);

/* Copies some of the lines. Returns whether there was memory. */
bool copy_track(track *to, const track *from, bool by_time, ptrdiff_t first_line, ptrdiff_t lines);
void free_track(track *t);

/* Those of its ring and its memo. */
ptrdiff_t track_bytes(const track *t);
