#include "scan/step/groups.h"

#include <string.h>

#include "array/passes.h"
#include "base/move.h"
#include "parallel/pages.h"
#include "scan/saved.h"

/* A streak is consecutive positions of one group. Shorter streaks than this do not repay the
 * mispredicted branch that keeps their state in registers. */
enum { LONG_STREAK = 8 };

/* A stream's saved state has the planes of one group after those of another. A group has its
 * results, its words, its waiting faults, and a last plane with its mark. Only a total tells the
 * last two marks apart. */
typedef enum { NOT_BEGUN, BEGUN, ALL_NULL } group_mark;

typedef struct {
    char *data;
    ptrdiff_t plane_step;
    pace pace; /* from group to group, and from line to line */
} saved_groups;

static saved_groups find_saved(const worker *w, const char *base) {
    const scan_job *job = w->plan->job;
    const view *v = &w->views[SLOT_STATE];
    pace planes = pace_of_saved(job, v);
    return (saved_groups){(char *)base + (v->array.data - job->set.arrays[SLOT_STATE].data),
                          planes.outer,
                          {state_planes(job) * planes.outer, planes.inner}};
}

/* Fills the saved plane `k` from `words`, whose groups are `group_step` words apart. */
static void save_plane(const worker *w, saved_groups saved, int k, word *words,
                       ptrdiff_t group_step) {
    char *there = saved.data + k * saved.plane_step;
    pace here = {group_step * sizeof(word), sizeof(word)};
    ptrdiff_t rows = w->plan->job->groups, items = w->slice.lines;
    if (items == 1) {
        here = (pace){0, here.outer}, saved.pace = (pace){0, saved.pace.outer};
        items = rows, rows = 1;
    }
    move()->copy(there, saved.pace, (char *)words, here, rows, items, sizeof(word));
}

static void start_afresh(worker *w, int k, bool is_waiting) {
    const group_states *g = &w->groups;
    word *words = plane(g->states, k);
    ptrdiff_t size = w->plan->job->groups * g->width;
    for (ptrdiff_t line = 0; line < g->width; line++)
        words[line] = is_waiting ? 0 : plane(w->states, k)[smaller(line, w->slice.lines - 1)];
    if (g->width == 1)
        passes()->fill(words, words[0], size);
    for (ptrdiff_t at = g->width; g->width > 1 && at < size; at += g->width)
        memcpy(words + at, words, g->width * sizeof(word));
}

static void resume(worker *w) {
    const scan_job *job = w->plan->job;
    const group_states *g = &w->groups;
    saved_groups saved = find_saved(w, job->earlier_state);
    int words = w->plan->traits->words;
    const char *begun = saved.data + (state_planes(job) - 1) * saved.plane_step;
    const char *first = saved.data + parts_of(job->result) * saved.plane_step;
    for (ptrdiff_t group = 0; group < job->groups; group++) {
        if (!*(const integer_word *)(begun + group * saved.pace.outer))
            continue;
        for (ptrdiff_t line = 0; line < w->slice.lines; line++) {
            const char *from = first + group * saved.pace.outer + line * saved.pace.inner;
            for (int k = 0; k <= words; k++)
                plane(g->states, k)[group * g->width + line] =
                    *(const word *)(from + k * saved.plane_step);
            if (w->plan->marks_nulls)
                g->marks.data[group * g->width + line] =
                    *(const word *)(from + (words + 1) * saved.plane_step);
            w->troubled |= *(const integer_word *)(from + words * saved.plane_step) != 0;
        }
    }
}

void start_groups(worker *w) {
    const scan_job *job = w->plan->job;
    int words = w->plan->traits->words;
    prefer_huge_pages((char *)w->groups.states.data,
                      (words + 1) * w->groups.states.pitch * sizeof(word));
    start_states(w);
    for (int k = 0; k < words + (faults_can_wait(w->plan) || job->is_stream); k++)
        start_afresh(w, k, k == words);
    if (w->plan->marks_nulls)
        passes()->fill(w->groups.marks.data, word_of(ALL_NULL), job->groups * w->groups.width);
    if (job->earlier_state)
        resume(w);
}

void end_groups(worker *w) {
    const scan_job *job = w->plan->job;
    const group_states *g = &w->groups;
    if (!job->is_stream)
        return;
    saved_groups saved = find_saved(w, job->set.arrays[SLOT_STATE].data);
    w->plan->kernels->show(g->results, g->states, job->groups * g->width, job);
    int next = 0;
    for (int p = 0; p < parts_of(job->result); p++)
        save_plane(w, saved, next++, plane(g->results, p), g->width);
    for (int k = 0; k <= w->plan->traits->words; k++)
        save_plane(w, saved, next++, plane(g->states, k), g->width);
    passes()->fill(w->spare.data, word_of(BEGUN), w->slice.lines);
    if (w->plan->marks_nulls)
        save_plane(w, saved, next, g->marks.data, g->width);
    else
        save_plane(w, saved, next, w->spare.data, 0);
}

static group_places places_of_slice(const worker *w) {
    const scan_job *job = w->plan->job;
    const group_states *g = &w->groups;
    if (!g->codes)
        return places_from(job, w->slice.first, g->width);
    return (group_places){g->codes + (job->reverse ? w->slice.count - 1 : 0), job->reverse ? -1 : 1,
                          job->groups - 1, g->width};
}

void mark_nulls(worker *w) {
    const group_places places = places_of_slice(w);
    const ptrdiff_t count = w->slice.count, lines = w->slice.lines;
    const char *gaps = w->gaps, *resets = w->resets;
    for (ptrdiff_t at = 0; at < count; at++) {
        word *marks = w->groups.marks.data + place_at(&places, at);
        for (ptrdiff_t line = 0; line < lines; line++, gaps++, resets++)
            if (!*gaps || *resets)
                marks[line] = word_of(*gaps ? ALL_NULL : BEGUN);
    }
}

bool is_all_null(const worker *w, ptrdiff_t place) {
    return w->plan->marks_nulls && bits_of(w->groups.marks.data[place]) == ALL_NULL;
}

void aim_at_groups(worker *w, step_block *b) {
    const scan_job *job = w->plan->job;
    b->groups = places_of_slice(w);
    ptrdiff_t sample = smaller(b->count, 4 * LONG_STREAK), changes = 0;
    for (ptrdiff_t at = 1; at < sample; at++)
        changes += place_at(&b->groups, at) != place_at(&b->groups, at - 1);
    /* A sample may miss it, but segments are streaks. */
    b->has_streaks = changes * (w->groups.codes ? 2 : LONG_STREAK) <= sample;
    b->before = b->after = w->groups.states;
    b->first_index = index_at(job, w->slice.first);
}

static void copy_groups(worker *w, group_places places, bool restores) {
    const group_states *g = &w->groups;
    ptrdiff_t count = w->slice.count, width = g->width, groups = w->plan->job->groups;
    for (int k = 0; k < w->plan->traits->words; k++) {
        word *restrict states = plane(g->states, k), *restrict earlier = plane(g->earlier, k);
        /* Few groups are quicker to copy whole. */
        if (groups <= count) {
            memcpy(restores ? states : earlier, restores ? earlier : states,
                   groups * width * sizeof(word));
        } else if (width == 1 && !restores) {
            for (ptrdiff_t at = 0; at < count; at++)
                earlier[at] = states[place_at(&places, at)];
        } else {
            for (ptrdiff_t at = 0; at < count; at++) {
                word *now = states + place_at(&places, at), *then = earlier + at * width;
                memcpy(restores ? now : then, restores ? then : now, width * sizeof(word));
            }
        }
    }
}

void note_groups(worker *w, const step_block *b) { copy_groups(w, b->groups, false); }
void restore_groups(worker *w, const step_block *b) { copy_groups(w, b->groups, true); }
