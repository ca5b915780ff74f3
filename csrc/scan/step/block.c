#include "scan/step/block.h"

#include <string.h>

#include "array/passes.h"
#include "base/control.h"
#include "base/convert.h"
#include "scan/segments.h"

/* A vector of lines keeps its state in registers for so many positions. Few lines need that. Among
 * many, rows that are whole pages apart would compete for one set of the cache. */
enum { NARROW_DEPTH = 4, WIDE_DEPTH = 2, WIDE_BUNDLE = 64 };

/* The window where it lies, if the kernels can step through it there. If not, `data` is NULL. */
static source lying_in_place(const view *v, const window *win) {
    bool fills_vectors =
        v->line_stride == size_of(v->array.stored) && !(win->lines & (isa.lanes - 1));
    if (v->array.swapped || !(win->lines == 1 || fills_vectors))
        return (source){0};
    ptrdiff_t step = v->along->dims[0].stride[v->slot];
    return (source){v->array.data + win->first * step, step};
}

static step_input in_planes(planes p, ptrdiff_t run_stride) {
    return (step_input){{{(char *)p.data, run_stride}, {(char *)plane(p, 1), run_stride}}, false};
}

/* Reads an input that needs a cast, in which what is missing must not fault. */
static void read_and_cast(worker *w, int k) {
    const view *v = &w->views[SLOT_X + k];
    ptrdiff_t size = window_size(&w->window);
    read_window(v, &w->window, w->inputs[k], w->staging);
    for (int p = 0; k == 0 && skips_nans(w->plan->job) && p < parts_of(v->array.stored); p++)
        for (ptrdiff_t i = 0; i < size; i++)
            w->gaps[i] |= isnan(plane(w->inputs[k], p)[i]) != 0;
    if (!is_lossy(&v->array))
        return;
    bool has_gaps = skips_nans(w->plan->job) || has_array(w->plan->job, SLOT_MASK);
    for (int p = 0; has_gaps && p < parts_of(v->array.stored); p++)
        for (ptrdiff_t i = 0; i < size; i++)
            plane(w->inputs[k], p)[i] = w->gaps[i] ? 0 : plane(w->inputs[k], p)[i];
    w->faults |= cast_values(w->inputs[k], size, v->array.stored, v->array.cast, w->staging);
}

static step_input load_input(worker *w, int k, bool may_be_floats) {
    const view *v = &w->views[SLOT_X + k];
    const window *win = &w->window;
    if (w->is_fixed[k])
        return in_planes(w->inputs[k], 0);
    bool is_float = may_be_floats && v->array.stored == FORMAT_F32;
    if (w->plan->casts) {
        read_and_cast(w, k);
    } else if (is_float || is_wide(&v->array)) {
        source found = lying_in_place(v, win);
        if (!found.data) {
            gather(v, win, (char *)w->inputs[k].data);
            found = dense_source(win, w->inputs[k].data, size_of(v->array.stored));
        }
        return (step_input){{found}, is_float};
    } else {
        read_window(v, win, w->inputs[k], w->staging);
    }
    return in_planes(w->inputs[k], win->lines * sizeof(word));
}

static void load_flags(worker *w) {
    const scan_job *job = w->plan->job;
    const window *win = &w->window;
    if (has_array(job, SLOT_MASK))
        gather(&w->views[SLOT_MASK], win, w->gaps);
    else
        memset(w->gaps, 0, window_size(win));

    if (is_segmented(job) && !(w->strip && job->offsets)) {
        read_resets(job, w->views, win, w->resets, w->results, w->staging);
        return;
    }
    memset(w->resets, 0, window_size(win));
    for (ptrdiff_t lane = 0; job->offsets && lane < win->lines; lane++)
        mark_offsets(job, (window){win->first + lane * w->strip, win->count, 1, false}, win->lines,
                     w->resets + lane);
}

static prefetcher look_ahead(const worker *w, int k, ptrdiff_t depth) {
    if (!w->plan->prefetches || w->is_fixed[k] || w->window.lines == 1)
        return (prefetcher){0};
    prefetcher ahead = prefetcher_for_next(&w->views[SLOT_X + k], &w->window, w->window.count);
    ahead.step = ahead.step / PREFETCH_ITEMS * depth * isa.lanes;
    return ahead;
}

/* Loads the window. A careful block has words for everything, and checks its faults. */
static void load_block(worker *w, step_block *b, bool is_careful) {
    const step_plan *plan = w->plan;
    const scan_job *job = plan->job;
    b->count = w->window.count;
    b->lines = w->window.lines;
    b->before = w->states;
    b->after = w->spare;
    b->parameters = job->parameters;
    b->flags = is_careful ? FLAGS_IN_BYTES : plan->flags;
    b->exclusive = job->exclusive;
    b->keeps_nans = skips_nans(job) && job->nan == NAN_KEEP;
    b->depth = b->lines <= isa.lanes    ? b->count
               : b->lines < WIDE_BUNDLE ? NARROW_DEPTH
                                        : WIDE_DEPTH;
    b->finds_nans = skips_nans(job) && !plan->casts;
    b->gaps = w->gaps;
    b->resets = w->resets;
    b->lacking = has_array(job, SLOT_LACKING) ? w->lacking : NULL;
    b->checks_faults = is_careful;
    if (b->flags == FLAGS_IN_BYTES)
        load_flags(w);
    for (int k = 0; k < plan->traits->inputs; k++) {
        bool may_be_floats = k ? plan->traits->takes_floats : plan->reads_floats && !is_careful;
        b->inputs[k] = load_input(w, k, may_be_floats);
        b->ahead[k] = look_ahead(w, k, b->depth);
    }
    for (int p = 0; p < 2; p++)
        b->results[p] = dense_source(&w->window, plane(w->results, p), sizeof(word));
}

static unsigned call_kernel(const worker *w, const step_block *b) {
    return b->lines == 1 ? w->plan->kernels->line(b) : w->plan->kernels->lanes(b);
}

static void round_results(worker *w) {
    w->faults |= write_window(&w->views[SLOT_OUT], &w->window, w->results,
                              widest_of(w->plan->job->result), w->plan->streaming, w->staging);
}

static void end_block(worker *w) {
    if (has_array(w->plan->job, SLOT_LACKING)) {
        convert()->narrow(w->staging, (planes){w->lacking, 0}, window_size(&w->window),
                          FORMAT_BOOL);
        write_items(&w->views[SLOT_LACKING], &w->window, w->staging, false);
    }
    planes spent = w->states;
    w->states = w->spare;
    w->spare = spent;
}

/* If the CPU flags a fault, it returns false with the states and the inputs as they were. */
static bool step_quickly(worker *w) {
    const step_plan *plan = w->plan;
    const view *out = &w->views[SLOT_OUT];
    step_block b;
    load_block(w, &b, false);
    source place = plan->writes_through ? lying_in_place(out, &w->window) : (source){0};
    if (plan->writes_as_is)
        b.results[0] = place.data
                           ? place
                           : dense_source(&w->window, w->results.data, size_of(out->array.stored));
    take_faults();
    call_kernel(w, &b);
    if (take_faults() & (plan->traits->faults | FAULT_OVERFLOW))
        return false;
    if (!plan->writes_as_is)
        round_results(w);
    else if (!place.data)
        write_items(out, &w->window, (char *)w->results.data, plan->streaming);
    end_block(w);
    return true;
}

static void step_carefully(worker *w) {
    int words = w->plan->traits->words;
    word *waiting = plane(w->spare, words);
    step_block b;
    load_block(w, &b, true);
    for (ptrdiff_t line = 0; line < b.lines; line++)
        waiting[line] = w->troubled ? plane(w->states, words)[line] : 0;
    w->faults |= call_kernel(w, &b);
    w->troubled = false;
    for (ptrdiff_t line = 0; line < b.lines; line++)
        w->troubled |= bits_of(waiting[line]) != 0;
    round_results(w);
    end_block(w);
}

/* Aims the window at the positions from `first`, up to `end` at most. Returns where it stops. */
static ptrdiff_t aim(worker *w, ptrdiff_t first, ptrdiff_t end) {
    w->window.first = first;
    w->window.count = smaller(w->strip ? STRIP_BLOCK : w->plan->count, end - first);
    return first + w->window.count;
}

void step_range(worker *w, ptrdiff_t first, ptrdiff_t end) {
    while (first < end) {
        first = aim(w, first, end);
        if (w->troubled || !step_quickly(w))
            step_carefully(w);
    }
}

bool guess_range(worker *w, ptrdiff_t first, ptrdiff_t end) {
    while (first < end) {
        first = aim(w, first, end);
        if (!step_quickly(w) || w->faults)
            return false;
    }
    return true;
}
