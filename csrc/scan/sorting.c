/* A counting sort. Each thread counts the groups in one part of the line, and then places that
 * part's positions after those of the parts before it. */
#include "scan/sorting.h"

#include <stdlib.h>
#include <string.h>

#include "array/arena.h"
#include "parallel/pages.h"
#include "parallel/parallel.h"

/* The fewest rows for each group that repay a part, and the cost of a row for `team_for`. */
enum { ROWS_PER_GROUP = 32, WORK_PER_ROW = 2 };

typedef struct {
    work_queue queue;
    const scan_job *job;
    group_order *sorted;
    int parts;
    ptrdiff_t *earlier_counts; /* of all parts but the last, which counts in `sorted` */
    bool has_counted;
} sorter;

static ptrdiff_t *counts_of(const sorter *s, int part) {
    return part == s->parts - 1 ? s->sorted->ends
                                : s->earlier_counts + part * padded(s->sorted->groups);
}

static unsigned sorting_task(void *argument, UNUSED char *scratch) {
    sorter *s = argument;
    group_places groups = places_from(s->job, 0, 1);
    ptrdiff_t length = s->sorted->length, part_length = divide_up(length, s->parts);
    for (work_share share = {0}; queue_next(&s->queue, &share);) {
        ptrdiff_t first = share.index * part_length, end = smaller(first + part_length, length);
        ptrdiff_t *restrict next = counts_of(s, share.index);
        ptrdiff_t *restrict order = s->sorted->ends + s->sorted->groups;
        if (s->has_counted) {
            for (ptrdiff_t at = first; at < end; at++)
                order[next[place_at(&groups, at)]++] = at;
        } else {
            memset(next, 0, s->sorted->groups * sizeof *next);
            for (ptrdiff_t at = first; at < end; at++)
                next[place_at(&groups, at)]++;
        }
    }
    return 0;
}

static bool run_pass(sorter *s) {
    queue_init(&s->queue, s->parts, s->parts);
    return !run_team(s->parts, sorting_task, s, 0);
}

/* Turns each count into the place of its first position. */
static void add_up_counts(sorter *s) {
    for (ptrdiff_t group = 0, begin = 0; group < s->sorted->groups; group++) {
        for (int part = 0; part < s->parts; part++) {
            ptrdiff_t *count = counts_of(s, part) + group, size = *count;
            *count = begin;
            begin += size;
        }
    }
    s->has_counted = true;
}

group_order *sort_positions(const scan_job *job) {
    ptrdiff_t length = space_size(&job->set.along);
    size_t bytes = sizeof(group_order) + (job->groups + length) * sizeof(ptrdiff_t);
    sorter s = {.job = job, .sorted = malloc(bytes)};
    if (!s.sorted)
        return NULL;
    prefer_huge_pages((char *)s.sorted, bytes);
    s.sorted->groups = job->groups, s.sorted->length = length;
    s.parts = larger(
        1, smaller(team_for(length * WORK_PER_ROW), length / (ROWS_PER_GROUP * job->groups)));
    if (s.parts > 1 &&
        !(s.earlier_counts = malloc((s.parts - 1) * padded(job->groups) * sizeof(ptrdiff_t))))
        s.parts = 1;
    if (job->report)
        add_fact(job->report, "sorting_team", s.parts);
    bool fits = run_pass(&s);
    if (fits) {
        add_up_counts(&s);
        fits = run_pass(&s);
    }
    free(s.earlier_counts);
    if (fits)
        return s.sorted;
    free(s.sorted);
    return NULL;
}
