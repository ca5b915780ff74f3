#include "scan/lag/links.h"

#include <stdlib.h>
#include <string.h>

#include "base/move.h"
#include "scan/segments.h"

/* Fewer lines are quicker to gather one by one. */
enum { MANY_LINES = 8 };

/* The run has no more rows, so all that wait are vacant. */
INLINE void end_run(waiting_list *list, ptrdiff_t *links) {
    for (ptrdiff_t at = list->first, next; list->count; list->count--, at = next)
        next = links[at], links[at] = at;
}

INLINE void arrive(waiting_list *list, ptrdiff_t at, ptrdiff_t distance, ptrdiff_t *links) {
    *(list->count ? &links[list->last] : &list->first) = at;
    list->last = at;
    if (list->count < distance) {
        list->count++;
        return;
    }
    ptrdiff_t oldest = list->first;
    list->first = links[oldest], links[oldest] = at;
}

/* The commonest case needs no list: a partner is its group's latest position, which is `last` - 1.
 */
static void link_neighbours(group_places groups, ptrdiff_t length, ptrdiff_t step,
                            waiting_list *restrict lists, ptrdiff_t *restrict links) {
    for (ptrdiff_t at = step > 0 ? 0 : length - 1; length--; at += step) {
        waiting_list *list = &lists[place_at(&groups, at)];
        links[at] = list->last ? list->last - 1 : at;
        list->last = at + 1;
    }
}

/* It goes toward the partners, so that a list needs no memory but the links of those in it. */
void link_groups(pair_buffers *io, const view views[], ptrdiff_t most, waiting_list *restrict lists,
                 ptrdiff_t *restrict links) {
    const scan_job *job = io->job;
    ptrdiff_t periods = periods_of(job->parameters), distance = llabs(periods);
    ptrdiff_t length = space_size(&job->set.along), step = periods < 0 ? 1 : -1;
    const char *resets = is_segmented(job) ? io->resets : NULL;
    group_places groups = places_from(job, 0, 1);
    memset(lists, 0, job->groups * sizeof *lists);
    if (distance == 1 && !resets) {
        link_neighbours(groups, length, periods, lists, links);
        return;
    }
    for (ptrdiff_t done = 0; done < length; done += most) {
        ptrdiff_t count = smaller(most, length - done);
        ptrdiff_t first = step > 0 ? done : length - done - count;
        if (resets)
            read_resets(job, views, &(slice){first, count, 1, true}, io->resets, io->spare,
                        io->staging);
        for (ptrdiff_t at = step > 0 ? first : first + count - 1; count--; at += step) {
            waiting_list *list = &lists[place_at(&groups, at)];
            bool begins_run = resets && resets[at - first];
            if (begins_run && step > 0)
                end_run(list, links);
            arrive(list, at, distance, links);
            if (begins_run && step < 0)
                end_run(list, links);
        }
    }
    for (ptrdiff_t group = 0; group < job->groups; group++)
        end_run(&lists[group], links);
}

INLINE void gather_lines(const view *v, const slice *s, const ptrdiff_t *links, char *items,
                         int size) {
    ptrdiff_t stride = v->along->dims[0].stride[v->slot], step = position_step(s) * size;
    for (ptrdiff_t line = 0, count = s->count; line < s->lines; line++) {
        const char *from = v->array.data + line * v->line_stride;
        char *to = items + line * line_step(s) * size;
        for (ptrdiff_t at = 0; at < count; at++)
            memcpy(to + at * step, from + links[at] * stride, size);
    }
}

void gather_linked(const view *v, const slice *s, const ptrdiff_t *links, char *items) {
    int size = size_of(v->array.stored), parts = parts_of(v->array.stored);
    links += s->first;
    if (!s->by_rows && s->lines >= MANY_LINES) {
        for (ptrdiff_t at = 0; at < s->count; at++)
            move()->copy(items + at * s->lines * size, (pace){0, size},
                         v->array.data + links[at] * v->along->dims[0].stride[v->slot],
                         (pace){0, v->line_stride}, 1, s->lines, size);
    } else {
        UNROLLED (doublings, 5)
            if (size == 1 << doublings)
                gather_lines(v, s, links, items, 1 << doublings);
    }
    if (v->array.swapped)
        move()->swap_bytes(items, slice_size(s) * parts, size / parts);
}
