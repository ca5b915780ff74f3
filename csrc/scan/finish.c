/* Takes a block's results to memory: with the carry, repaired, shifted and rounded. */
#include <math.h>
#include <string.h>

#include "isa/isa.h"
#include "scan/worker.h"
#include "simd/control.h"

/* Moves the block's last results into the cursor. For an exclusive scan, the cursor's earlier
 * ones go in front of each line, and the planes returned start there. */
static planes exchange_last(worker *w) {
    const block *b = &w->block;
    const window *win = &b->window;
    ptrdiff_t step = position_step(win), apart = line_step(win);
    for (int p = 0; p < w->setup->kernels->kept; p++) {
        word *last = plane(w->cursor.last, p), *before = plane(b->y, p) - step;
        const word *final = plane(b->y, p) + (win->count - 1) * step;
        if (!win->by_rows) {
            if (b->exclusive)
                memcpy(before, last, win->lines * sizeof(word));
            memcpy(last, final, win->lines * sizeof(word));
            continue;
        }
        for (ptrdiff_t line = 0; line < win->lines; line++) {
            if (b->exclusive)
                before[line * apart] = last[line];
            last[line] = final[line * apart];
        }
    }
    return b->exclusive ? planes_at(b->y, -step) : b->y;
}

/* With nan="keep", a skipped element's result is NaN, or its own index. */
static void mark_gaps(worker *w, planes results) {
    ptrdiff_t size = window_size(&w->block.window);
    if (w->setup->indexed) {
        number_elements(w, (word *)w->staging, NULL);
        isa->plane->merge(results.data, w->gaps, (word *)w->staging, size);
    } else {
        for (int p = 0; p < parts_of(w->setup->job->type); p++)
            isa->plane->replace(plane(results, p), w->gaps, NAN, size);
    }
}

/* Where the kernels may put their results straight into `out`, or NULL. */
static void *place_in_out(const worker *w) {
    const window *win = &w->block.window;
    const view *out = &w->views[SLOT_OUT];
    if (!w->setup->writes_through)
        return NULL;
    ptrdiff_t size = size_of(out->array.stored), run = run_items(win) * size;
    source place = source_in_place(out, win, win->by_rows ? GROUP : isa->lanes);
    /* The long rows of a group of columns might share a set of the cache with those of x. */
    bool fits = place.run_stride == run && (win->by_rows || run < CACHE_SET_SPAN / GROUP);
    return fits && ((uintptr_t)place.data & (size - 1)) == 0 ? (void *)place.data : NULL;
}

void aim_local_at_out(worker *w) {
    word *place = w->setup->writes_words && !w->cursor.has_carry ? place_in_out(w) : NULL;
    if (place)
        w->block.local.data = place;
    w->local_is_out = place;
}

static void begin_floats(worker *w) {
    w->block.floats = place_in_out(w);
    if (!w->block.floats)
        w->block.floats = (float *)w->y.data;
    take_faults();
}

/* Delivers what a kernel has left in block.floats, unless a rounding overflowed: the CPU's flag
 * cannot say whether that was a result. */
static bool deliver_floats(worker *w, bool tame) {
    block *b = &w->block;
    const window *win = &b->window;
    char *items = (char *)b->floats;
    bool is_buffered = items == (char *)w->y.data;
    b->floats = NULL;
    if (b->exclusive) {
        format stored = w->views[SLOT_OUT].array.stored;
        int size = size_of(stored);
        items -= position_step(win) * size;
        isa->convert->narrow(w->staging, last_results(w), win->lines, stored);
        isa->move->copy(items, (pace){0, line_step(win) * size}, w->staging, (pace){0, size}, 1,
                        win->lines, size);
    }
    if (!tame || take_faults() & FAULT_OVERFLOW)
        return false;
    if (is_buffered)
        write_items(&w->views[SLOT_OUT], win, items, w->setup->plan.streaming, w->staging);
    return true;
}

bool scan_floats(worker *w) {
    const scan_setup *s = w->setup;
    if (!s->reads_floats || !s->writes_floats || w->cursor.troubled || is_part_of_group(&w->block))
        return false;
    find_source(w);
    begin_floats(w);
    return deliver_floats(w, s->kernels->scan_local(&w->block, &w->cursor));
}

static bool carry_floats(worker *w) {
    const block *b = &w->block;
    if (!w->setup->writes_floats || !w->cursor.has_carry || b->window.lines * b->window.by_rows > 1)
        return false;
    begin_floats(w);
    w->setup->kernels->add_carry(b, &w->cursor);
    if (!deliver_floats(w, true))
        return false;
    results_of(w, planes_at(b->local, (b->window.count - 1) * b->window.lines), w->cursor.last);
    return true;
}

void finish_block(worker *w, bool tame) {
    const scan_setup *s = w->setup;
    const scan_kernels *k = s->kernels;
    block *b = &w->block;
    ptrdiff_t size = window_size(&b->window);
    bool repairs = !tame || w->cursor.troubled;
    bool restarts = b->exclusive && b->segmented;
    bool marks_gaps = s->job->nan == NAN_KEEP && s->finds_nans;
    if (!repairs && carry_floats(w))
        return;
    if (repairs || marks_gaps)
        load_elements(w);
    if (repairs || restarts)
        load_reset_plane(w);

    bool sealed = b->segmented && b->window.lines == 1 && bits_of(*plane(b->local, k->parts));
    bool carries = w->cursor.has_carry && !sealed;
    b->y = carries ? w->y : b->local;
    if (carries)
        k->add_carry(b, &w->cursor);
    if (repairs)
        w->faults |= k->repair(b, &w->cursor);

    planes results = b->continues || b->exclusive ? exchange_last(w) : b->y;
    for (int p = 0; restarts && p < k->kept; p++)
        isa->plane->replace(plane(results, p), plane(b->x, k->parts), s->start[p], size);
    if (k->emit)
        k->emit(results, size);
    if (marks_gaps)
        mark_gaps(w, results);
    format wide = s->indexed ? FORMAT_I64 : widest_of(s->job->type);
    if (!w->local_is_out)
        w->faults |= write_window(&w->views[SLOT_OUT], &b->window, results, wide, s->plan.streaming,
                                  w->staging);
}
