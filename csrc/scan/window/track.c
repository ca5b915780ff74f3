#include "scan/window/track.h"

#include <stdlib.h>

#include "parallel/pages.h"

enum { SHORTEST_RING = 2, LONGEST_IDLE_RING = 16 };

window_shape window_shape_of(const scan_job *job, timeline line) {
    word size = job->parameters[WINDOW_SIZE];
    return (window_shape){(const window_kernels *)job->kernels,
                          job->parameters,
                          job->type,
                          job->result,
                          job->by_time,
                          job->exclusive,
                          false,
                          size < 0x1p62 ? size : 0x1p62,
                          job->by_time ? ruler_of(job, line) : (ruler){.line = line},
                          ((const window_kernels *)job->kernels)->inputs};
}

static void forget_memo(track *t) {
    free(t->memo);
    t->memo = NULL;
}

void free_track(track *t) {
    free(t->ring.data);
    forget_memo(t);
}

static bool shares_ring(const staged_track *s) { return s->next.ring.data == s->home->ring.data; }

void commit_track(staged_track *s) {
    if (!shares_ring(s))
        free(s->home->ring.data);
    s->next.memo = s->home->memo;
    *s->home = s->next;
}

void abandon_track(staged_track *s) {
    if (!shares_ring(s))
        free(s->next.ring.data);
    /* Other elements will take the positions that it has summarised. */
    forget_memo(s->home);
}

/* A quarter of it is spare, so that a push needs another only if it brings that many elements. */
static element_ring new_ring(ptrdiff_t elements, ptrdiff_t lines, ptrdiff_t pitch) {
    element_ring r = {NULL, SHORTEST_RING, lines, pitch};
    while (r.length <= elements + elements / 4)
        r.length *= 2;
    if ((r.data = malloc(r.length * pitch * sizeof(word))))
        prefer_huge_pages((char *)r.data, r.length * pitch * sizeof(word));
    return r;
}

/* Fills a ring with the elements of a track, from one of its lines on. */
static void copy_elements(const element_ring *to, const track *t, bool by_time, ptrdiff_t line) {
    const element_ring *from = &t->ring;
    ptrdiff_t inputs = (to->pitch - by_time) / to->lines;
    for (ptrdiff_t at = t->first; at < t->end; at++) {
        word *row = ring_row(to, at), *old = ring_row(from, at);
        for (ptrdiff_t k = 0; k < inputs; k++)
            memcpy(row + k * to->lines, old + k * from->lines + line, to->lines * sizeof(word));
        if (by_time)
            row[to->pitch - 1] = old[from->pitch - 1];
    }
}

bool copy_track(track *to, const track *from, bool by_time, ptrdiff_t first_line, ptrdiff_t lines) {
    *to = (track){0};
    if (!from->ring.data)
        return true;
    ptrdiff_t inputs = (from->ring.pitch - by_time) / from->ring.lines;
    element_ring ring = new_ring(from->end - from->first, lines, inputs * lines + by_time);
    if (!ring.data)
        return false;
    copy_elements(&ring, from, by_time, first_line);
    *to = *from;
    to->ring = ring, to->memo = NULL;
    return true;
}

/* For one more element. It also gives back the memory of a window that has grown much shorter. */
static bool make_room(staged_track *s, const window_shape *shape) {
    track *t = &s->next;
    ptrdiff_t count = t->end - t->first, kept = shares_ring(s) ? t->end - s->home->first : count;
    if (kept < t->ring.length && t->ring.length <= LONGEST_IDLE_RING + 8 * count)
        return true;
    ptrdiff_t lines = t->ring.lines;
    element_ring ring = new_ring(count, lines, shape->inputs * lines + shape->by_time);
    if (!ring.data)
        return false;
    copy_elements(&ring, t, shape->by_time, 0);
    if (!shares_ring(s))
        free(t->ring.data);
    t->ring = ring;
    return true;
}

INLINE int64_t ordinal_in_ring(const element_ring *r, ptrdiff_t position) {
    return bits_of(ring_row(r, position)[r->pitch - 1]);
}

/* As a rule it is near the track's first, so the search gallops from there. */
ptrdiff_t find_start(const track *t, const ruler *r, int64_t ordinal, ptrdiff_t cut) {
    int64_t earliest = earliest_with(r, ordinal);
    ptrdiff_t low = t->first, high = cut;
    for (ptrdiff_t step = 0; low < high; step = 2 * step + 1) {
        ptrdiff_t probe = low + (step = smaller(step, (high - low) / 2));
        if (ordinal_in_ring(&t->ring, probe) < earliest)
            low = probe + 1;
        else
            high = probe;
    }
    return low;
}

static void move_in_time(track *t, const ruler *r, int64_t ordinal) {
    bool is_first = t->first == t->end;
    /* An earlier time can come only from another thread, after the check. */
    if (!is_first && ordinal <= t->latest)
        return;
    if (is_first || ordinal > t->last_in_pane)
        t->cut = t->end, t->last_in_pane = last_in_pane(r, ordinal);
    t->tied = t->end, t->latest = ordinal;
    t->first = find_start(t, r, ordinal, t->cut);
}

word *extend_track(staged_track *s, const window_shape *shape, int64_t ordinal) {
    track *t = &s->next;
    if (shape->by_time) {
        move_in_time(t, &shape->ruler, ordinal);
    } else {
        t->cut = t->end - t->cut == shape->size ? t->end : t->cut;
        t->first = larger(t->first, t->end + 1 - shape->size);
    }
    if (!make_room(s, shape))
        return NULL;
    word *row = ring_row(&t->ring, t->end++);
    if (shape->by_time)
        row[t->ring.pitch - 1] = word_of(t->latest);
    return row;
}
