/* Arithmetic treats its result as one long line, and takes it a block at a time. An operand that is
 * not dense over a block is gathered into a buffer, so a short axis still fills whole vectors. A
 * block holds whole rows, so a row that is repeated is gathered only once. */
#include "broadcast/broadcast.h"

#include <stdlib.h>

#include "base/control.h"
#include "base/convert.h"
#include "broadcast/plan.h"
#include "parallel/parallel.h"

enum { AHEAD_BYTES = 4096 };

typedef struct {
    binary_plan plan;
    work_queue blocks;
} shared_job;

typedef struct {
    const binary_plan *plan;
    view views[ARRAYS];
    char *buffers[ARRAYS];
    slice buffered[ARRAYS]; /* what each operand's buffer holds */
    planes wide;
    char *staging;
    unsigned faults;
} binary_worker;

/* In words. With casts, a buffer holds two planes of the block. */
static ptrdiff_t buffer_size(const binary_plan *p) {
    if (!p->needs_buffers)
        return 0;
    return p->casts ? 2 * (round_up(p->block, PLANE_SLACK) + PLANE_SLACK)
                    : divide_up(p->block * size_of(p->job->type), CACHE_LINE) * PLANE_SLACK;
}

/* A buffer for each array; then, with casts, one for staging and one for wide values. */
static size_t scratch_bytes(const binary_plan *p) {
    return (ARRAYS + 2 * p->casts) * buffer_size(p) * sizeof(word);
}

static void cast_wide(binary_worker *w, planes values, ptrdiff_t count, format from, format type) {
    /* A cast clears the flags of the arithmetic before it. */
    w->faults |= take_faults();
    w->faults |= cast_values(values, count, from, type, w->staging);
}

/* Casts the wide values into dense items. */
static void cast_items(binary_worker *w, char *to, ptrdiff_t count, format from, format type) {
    cast_wide(w, w->wide, count, from, type);
    convert()->narrow(to, w->wide, count, type);
}

/* Where a block of the job's type lies in an array, or NULL if it has to go through a buffer. */
static char *place_of(const binary_worker *w, int k, const slice *s) {
    const view *v = &w->views[k];
    if (w->plan->is_dense[k])
        return v->array.data + s->first * size_of(v->array.stored);
    return v->array.stored == w->plan->job->type ? (char *)source_in_place(v, s, 1).data : NULL;
}

static const char *fetch_operand(binary_worker *w, int k, const slice *s) {
    const view *v = &w->views[k];
    slice *held = &w->buffered[k], wanted = *s;
    ptrdiff_t period = w->plan->period[k];
    if (wanted.first >= period)
        wanted.first %= period;
    if (wanted.first == held->first && wanted.count <= held->count)
        return w->buffers[k];
    const char *place = place_of(w, k, &wanted);
    if (place)
        return place;
    if (v->array.stored == w->plan->job->type) {
        gather(v, &wanted, w->buffers[k]);
    } else if (w->plan->job->type == FORMAT_F64) {
        planes values = {(word *)w->buffers[k], w->wide.pitch};
        read_slice(v, &wanted, values, w->staging);
        cast_wide(w, values, wanted.count, v->array.stored, FORMAT_F64);
    } else {
        read_slice(v, &wanted, w->wide, w->staging);
        cast_items(w, w->buffers[k], wanted.count, v->array.stored, w->plan->job->type);
    }
    *held = wanted;
    return w->buffers[k];
}

static prefetcher look_ahead(const binary_worker *w, int k, const char *place) {
    return w->plan->prefetches && w->plan->is_dense[k]
               ? prefetcher_for_stretch(w->views[k].array.data, (uintptr_t)place, AHEAD_BYTES,
                                        sizeof(word))
               : (prefetcher){0};
}

static void compute_block(binary_worker *w, const slice *s) {
    const binary_plan *p = w->plan;
    const view *out = &w->views[RESULT];
    format type = p->job->type;
    const char *a = fetch_operand(w, LEFT, s), *b = fetch_operand(w, RIGHT, s);
    char *place = p->non_temporal ? NULL : place_of(w, RESULT, s);
    char *items = place ? place : w->buffers[RESULT];
    prefetcher ahead[] = {look_ahead(w, LEFT, a), look_ahead(w, RIGHT, b)};
    w->faults |=
        p->job->kernel(items, a, b, s->count * size_of(type), p->prefetches ? ahead : NULL);
    if (out->array.stored != type) {
        convert()->widen(w->wide, items, s->count, type);
        cast_items(w, items, s->count, type, out->array.stored);
    }
    if (!place)
        write_items(out, s, items, p->non_temporal);
}

static unsigned binary_task(void *argument, char *scratch) {
    shared_job *shared = argument;
    const binary_plan *p = &shared->plan;
    planes buffers = {(word *)scratch, buffer_size(p)};
    binary_worker w = {.plan = p, .staging = (char *)plane(buffers, ARRAYS)};
    if (p->casts)
        w.wide = (planes){plane(buffers, ARRAYS + 1), buffers.pitch / 2};
    for (int k = 0; k < ARRAYS; k++) {
        w.views[k] = (view){p->job->set.arrays[SLOT_OUT + k], &p->spaces[k], SLOT_OUT + k, 0};
        w.buffers[k] = (char *)plane(buffers, k);
    }
    for (work_share share = {0}; queue_next(&shared->blocks, &share);) {
        ptrdiff_t within = share.index % p->blocks_in_sweep * p->block;
        ptrdiff_t first = share.index / p->blocks_in_sweep * p->sweep + within;
        compute_block(&w, &(slice){first, smaller(p->block, p->sweep - within), 1, true});
    }
    if (p->non_temporal)
        fence_non_temporal();
    return w.faults | take_faults();
}

int run_binary(binary_job *job) {
    space *all = &job->set.along;
    dimension *room = NULL;
    space_sort(all);
    space_merge(all);
    /* The dimensions go on the heap, since a small thread's stack already holds the job. */
    if (all->rank > 1 && !(room = malloc(ARRAYS * all->rank * sizeof *room)))
        return OUT_OF_MEMORY;
    shared_job shared;
    const binary_plan *p = &shared.plan;
    plan_binary(&shared.plan, job, room);
    queue_init(&shared.blocks, p->blocks, p->team);
    int faults = run_team(p->team, binary_task, &shared, scratch_bytes(p));
    free(room);
    return faults;
}
