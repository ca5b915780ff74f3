/* The result is one long line, taken a block at a time. An operand that is not dense over a block
 * is gathered into a buffer, so a short axis still fills whole vectors; and a block holds whole
 * rows, so a repeated row is gathered only once. */
#include "broadcast/broadcast.h"

#include "isa/isa.h"
#include "parallel/parallel.h"
#include "simd/control.h"

enum { BLOCK_BYTES = 4096, ARRAYS = SLOT_GATE + 1 };

typedef struct {
    const binary_job *job;
    format working;           /* the kernel's items */
    space *spaces;            /* for each array, the line merged as far as its own strides allow */
    ptrdiff_t period[ARRAYS]; /* after so many positions, an operand repeats */
    ptrdiff_t length, block;
    ptrdiff_t stretch, blocks_in_stretch; /* no block crosses the end of a stretch */
    bool streaming, prefetches;
    work_queue blocks;
} binary_plan;

typedef struct {
    const binary_plan *plan;
    view views[ARRAYS];
    char *buffers[ARRAYS];
    window buffered[ARRAYS]; /* what each operand's buffer holds */
    planes wide;
    char *staging;
    unsigned faults;
} binary_worker;

static ptrdiff_t scratch_pitch(const binary_plan *p) {
    return round_up(p->block, PLANE_SLACK) + PLANE_SLACK;
}

/* Two planes for each buffer and for wide values, and four for staging. */
static size_t scratch_bytes(const binary_plan *p) {
    return (2 * ARRAYS + 6) * scratch_pitch(p) * sizeof(word);
}

static void convert_operand(binary_worker *w, const view *v, const window *win, char *to) {
    format stored = v->array.stored, type = w->plan->job->type;
    if (stored == w->plan->working) {
        gather(v, win, to);
    } else if (w->plan->working == FORMAT_F32 && is_half(stored) &&
               (stored == type || type == FORMAT_F32)) {
        read_floats(v, win, to, w->staging);
    } else {
        read_window(v, win, w->wide, w->staging);
        w->faults |= cast_values(w->wide, win->count, stored, type, w->staging);
        isa->convert->narrow(to, w->wide, win->count, w->plan->working);
    }
}

static const char *fetch_operand(binary_worker *w, slot s, const window *win) {
    const view *v = &w->views[s];
    window *held = &w->buffered[s], wanted = *win;
    ptrdiff_t period = w->plan->period[s];
    if (wanted.first >= period)
        wanted.first %= period;
    if (wanted.first == held->first && wanted.count <= held->count)
        return w->buffers[s];
    if (v->array.stored == w->plan->job->type && !is_half(v->array.stored)) {
        source in_place = source_in_place(v, &wanted, 1);
        if (in_place.data)
            return in_place.data;
    }
    convert_operand(w, v, &wanted, w->buffers[s]);
    *held = wanted;
    return w->buffers[s];
}

static void compute_block(binary_worker *w, const window *win) {
    const binary_plan *p = w->plan;
    const view *out = &w->views[SLOT_OUT];
    format type = p->job->type;
    const char *a = fetch_operand(w, SLOT_X, win), *b = fetch_operand(w, SLOT_GATE, win);
    char *place = out->array.stored == type && !p->streaming
                      ? (char *)source_in_place(out, win, 1).data
                      : NULL;
    char *items = place && !is_half(type) ? place : w->buffers[SLOT_OUT];
    isa->binary[type][p->job->kind](items, a, b, win->count * size_of(p->working));
    if (is_half(type)) {
        char *halves = place ? place : items + win->count * sizeof(float);
        w->faults |= isa->convert->narrow_to_halves(halves, items, win->count, type);
        items = halves;
    }
    w->faults |= take_faults();
    if (out->array.stored != type) {
        isa->convert->widen(w->wide, items, win->count, type);
        w->faults |= cast_values(w->wide, win->count, type, out->array.stored, w->staging);
        isa->convert->narrow(items = w->buffers[SLOT_OUT], w->wide, win->count, out->array.stored);
    }
    if (!place)
        write_items(out, win, items, p->streaming, w->staging);
}

static unsigned binary_task(void *argument, char *scratch) {
    binary_plan *p = argument;
    planes memory = {(word *)scratch, scratch_pitch(p)};
    binary_worker w = {.plan = p,
                       .wide = planes_from(memory, 2 * ARRAYS),
                       .staging = (char *)plane(memory, 2 * ARRAYS + 2)};
    for (int k = 0; k < ARRAYS; k++) {
        w.views[k] = (view){p->job->set.arrays[k], &p->spaces[k], k, 0};
        w.buffers[k] = (char *)plane(memory, 2 * k);
    }
    for (ptrdiff_t index, end; queue_take(&p->blocks, &index, &end);) {
        for (; index < end; index++) {
            ptrdiff_t within = index % p->blocks_in_stretch * p->block;
            ptrdiff_t first = index / p->blocks_in_stretch * p->stretch + within;
            compute_block(&w, &(window){first, smaller(p->block, p->stretch - within), 1, true});
        }
    }
    finish_streaming();
    return w.faults;
}

static void isolate(space *own, const space *all, slot s) {
    own->rank = all->rank;
    for (int d = 0; d < all->rank; d++) {
        own->dims[d] = (dimension){.size = all->dims[d].size};
        own->dims[d].stride[s] = all->dims[d].stride[s];
    }
    space_merge(own);
}

static void cut_blocks(binary_plan *p, const space *all) {
    ptrdiff_t most = BLOCK_BYTES / size_of(p->working), rows = 1;
    for (int d = all->rank - 1; d >= 0 && rows * all->dims[d].size <= most; d--)
        rows *= all->dims[d].size;
    p->stretch = rows == 1 ? all->dims[all->rank - 1].size : p->length;
    p->block = smaller(most - most % rows, p->stretch);
    p->blocks_in_stretch = divide_up(p->stretch, p->block);
}

int run_binary(binary_job *job) {
    space *all = &job->set.along, spaces[ARRAYS];
    space_sort(all);
    space_merge(all);
    binary_plan p = {.job = job,
                     .working = is_half(job->type) ? FORMAT_F32 : job->type,
                     .spaces = spaces,
                     .length = space_size(all)};
    for (int k = 0; k < ARRAYS; k++) {
        isolate(&spaces[k], all, k);
        const dimension *outer = spaces[k].dims;
        p.period[k] = outer->stride[k] ? p.length : p.length / outer->size;
    }
    cut_blocks(&p, all);

    const operand *out = &job->set.arrays[SLOT_OUT];
    ptrdiff_t bytes = p.length * size_of(out->stored),
              blocks = p.length / p.stretch * p.blocks_in_stretch;
    int team = smaller(team_for(p.length / 8 * size_of(p.working)), blocks);
    p.streaming = !job->out_is_new && outgrows_cache(bytes) && !is_in_place(&job->set);
    queue_init(&p.blocks, blocks, team);
    return run_team(team, binary_task, &p, scratch_bytes(&p));
}
