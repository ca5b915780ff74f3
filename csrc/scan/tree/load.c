#include "scan/tree/load.h"

#include <string.h>

#include "base/convert.h"
#include "scan/segments.h"

/* How many blocks ahead a chained thread prefetches. */
enum { CHAIN_LOOKAHEAD = 4 };

static void fill_gaps(worker *w, planes values, int parts, const word filler[]) {
    for (int p = 0; w->plan->has_gaps && p < parts; p++)
        passes()->replace(plane(values, p), w->gaps, filler[p], slice_size(&w->block.slice));
}

/* Casts the elements that have been read, and puts the filler in their gaps. */
static void prepare_elements(worker *w) {
    const operand *x = &w->views[SLOT_X].array;
    if (is_lossy(x)) {
        /* What is skipped must not fault in the cast. */
        fill_gaps(w, w->block.x, parts_of(x->stored), (word[]){0, 0});
        w->faults |=
            cast_values(w->block.x, slice_size(&w->block.slice), x->stored, x->cast, w->staging);
    }
    fill_gaps(w, w->block.x, parts_of(x->cast), w->plan->filler);
}

static void find_gaps(worker *w) {
    ptrdiff_t size = slice_size(&w->block.slice);
    if (has(w, SLOT_MASK))
        read_slice(&w->views[SLOT_MASK], &w->block.slice, (planes){w->gaps, 0}, w->staging);
    else
        memset(w->gaps, 0, size * sizeof(word));
    for (int p = 0; w->plan->finds_nans && p < parts_of(w->views[SLOT_X].array.stored); p++)
        passes()->flag_nans(w->gaps, plane(w->block.x, p), size, w->plan->job->is_datetime);
}

void number_elements(const worker *w, word *to, const word *gaps) {
    const slice *s = &w->block.slice;
    const scan_job *job = w->plan->job;
    passes()->number(to, s, index_at(job, s->first), job->reverse ? -1 : 1, gaps);
}

static void load_indices(worker *w) {
    if (w->plan->kernels->is_indexed)
        number_elements(w, plane(w->block.x, 1), w->plan->has_gaps ? w->gaps : NULL);
}

/* Copies x and applies its mask in one pass, if the plan allows it and both are contiguous. */
static bool load_around_mask(worker *w) {
    const tree_plan *plan = w->plan;
    if (!plan->masks_words)
        return false;
    stretches x = find_stretches(&w->views[SLOT_X], &w->block.slice),
              mask = find_stretches(&w->views[SLOT_MASK], &w->block.slice);
    if (x.count != 1 || mask.count != 1)
        return false;
    passes()->copy_unless(w->block.x.data, x.data, mask.data, plan->filler[0], x.items);
    return true;
}

void load_elements(worker *w) {
    const tree_plan *plan = w->plan;
    if (w->has_elements)
        return;
    w->has_elements = true;
    if (!load_around_mask(w)) {
        read_slice(&w->views[SLOT_X], &w->block.slice, w->block.x, w->staging);
        if (plan->has_gaps)
            find_gaps(w);
        prepare_elements(w);
    }
    if (plan->kernels->lift)
        plan->kernels->lift(w->block.x, slice_size(&w->block.slice));
    load_indices(w);
}

/* Aims at the block that this thread will most likely take next. */
static prefetcher look_ahead(const worker *w, slot input) {
    const tree_plan *plan = w->plan;
    const slice *s = &w->block.slice;
    if (!plan->prefetches)
        return (prefetcher){0};
    ptrdiff_t distance = s->count;
    if (plan->chained) {
        distance = CHAIN_LOOKAHEAD * plan->count;
        if (w->ends_turn && w->block.position % TILE + distance >= TILE)
            distance += (plan->team - 1) * plan->turn_tiles * TILE;
    }
    return prefetcher_for_next(&w->views[input], plan->job->set.arrays[input].data, s, distance);
}

static void load_resets(worker *w) {
    const slice *s = &w->block.slice;
    if (w->has_resets)
        return;
    w->has_resets = true;
    /* The planes of the results are not in use yet, and serve as spare room. */
    read_resets(w->plan->job, w->views, s, w->resets, w->y, w->staging);
    if (has(w, SLOT_RESET) && w->views[SLOT_RESET].array.stored == FORMAT_BOOL) {
        prefetcher ahead = look_ahead(w, SLOT_RESET);
        ahead.step *= CACHE_LINE / PREFETCH_ITEMS;
        for (ptrdiff_t done = 0; ahead.step && done < slice_size(s); done += CACHE_LINE)
            prefetch_next(&ahead, 1);
    }
}

void load_reset_plane(worker *w) {
    if (!w->plan->segmented)
        return;
    load_resets(w);
    convert()->widen(planes_from(w->block.x, w->plan->kernels->parts), w->resets,
                     slice_size(&w->block.slice), FORMAT_BOOL);
}

static void find_words(worker *w) {
    block *b = &w->block;
    const slice *s = &b->slice;
    for (int p = 0; p < w->plan->kernels->parts; p++)
        b->source[p] = dense_source(s, plane(b->x, p), sizeof(word));
    source x = w->plan->reads_words ? source_in_place(&w->views[SLOT_X], s, kernel_unit(s, OCTET))
                                    : (source){0};
    if (x.data) {
        b->source[0] = x;
        load_indices(w);
    } else {
        load_elements(w);
    }
}

static bool find_reversed(worker *w) {
    block *b = &w->block;
    const view *x = &w->views[SLOT_X];
    bool is_readable = b->reads_floats ? x->array.stored == FORMAT_F32 : w->plan->reads_words;
    return w->plan->kernels->parts == 1 && is_readable &&
           (b->source[0] = reversed_source(x, &b->slice, OCTET)).data;
}

void find_source(worker *w) {
    const tree_plan *plan = w->plan;
    block *b = &w->block;
    if (is_part_of_octet(b)) {
        b->reads_floats = false;
        load_elements(w);
        load_reset_plane(w);
        return;
    }
    b->ahead = look_ahead(w, SLOT_X);
    if (plan->segmented)
        load_resets(w);
    b->reads_floats = plan->reads_floats;
    if ((b->reads_reversed = find_reversed(w)))
        return;
    if (b->reads_floats)
        b->source[0] = float_source(&w->views[SLOT_X], &b->slice, kernel_unit(&b->slice, OCTET),
                                    (char *)b->x.data, w->staging);
    else
        find_words(w);
}

void lengthen_block(worker *w, ptrdiff_t end) {
    block *b = &w->block;
    if (b->segmented || w->plan->kernels->is_indexed || b->source[0].data == (char *)b->x.data)
        return;
    b->slice.count = smaller(CHAIN_LOOKAHEAD * w->plan->count, end - b->slice.first);
    b->ahead = look_ahead(w, SLOT_X);
}
