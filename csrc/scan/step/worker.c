#include "scan/step/worker.h"

#include <string.h>

#include "array/passes.h"
#include "scan/saved.h"
#include "scan/step/rows.h"

INLINE void take_group_states(worker *w, ptrdiff_t lines, arena *a) {
    const scan_job *job = w->plan->job;
    group_states *g = &w->groups;
    int words = w->plan->traits->words;
    g->width = lines == 1 ? 1 : round_up(lines, isa.lanes);
    g->earlier = take_planes(a, words, w->count * g->width, 0);
    g->states = take_planes(a, words + 1, job->groups * g->width, 0);
    g->results = take_planes(a, job->is_stream * parts_of(job->type), job->groups * g->width, 0);
    g->marks = take_planes(a, w->plan->marks_nulls, job->groups * g->width, 0);
    g->codes = NULL;
}

INLINE void lay_out(worker *w, const step_plan *plan, const bundling *bundle, ptrdiff_t count,
                    arena *a) {
    ptrdiff_t lines = bundle->lines, size = lines * count;
    w->count = count;
    w->plan = plan;
    w->faults = w->fixed_lines = 0;
    w->is_speculative = false;
    w->usage = (path_usage){0};
    w->states = take_planes(a, plan->traits->words + 1, lines, 0);
    w->spare = take_planes(a, plan->traits->words + 1, lines, 0);
    /* A cast may start from a complex number, or end in one. */
    for (int k = 0; k < plan->inputs; k++)
        w->inputs[k] = take_planes(a, 2, size, 0);
    w->results = take_planes(a, 2 * plan->outputs, size, 0);
    w->batches = take_planes(a, bundle->by_rows, batch_words(plan->traits), 0).data;
    w->missing = take_bytes(a, size);
    w->gaps = take_bytes(a, size);
    w->resets = take_bytes(a, size);
    w->staging = take_bytes(a, size * MAX_ITEM_SIZE);
    if (is_grouped(plan))
        take_group_states(w, lines, a);
}

size_t step_worker_bytes(const step_plan *plan) {
    worker unused;
    arena a = {0};
    lay_out(&unused, plan, &plan->bundling, plan->count, &a);
    return a.used * sizeof(word);
}

void step_worker_init(worker *w, const step_plan *plan, const bundling *bundle, ptrdiff_t count,
                      arena *a) {
    lay_out(w, plan, bundle, count, a);
    /* Lanes past the last line compute too, and garbage there would send blocks the slow way. */
    if (a->base && bundle->lines > 1)
        memset(w->states.data, 0, (w->inputs[0].data - w->states.data) * sizeof(word));
}

void report_usage(const worker *w) {
    plan_report *report = w->plan->job->report;
    if (!report)
        return;
    REPORT(report, w->usage, read_in_place);
    REPORT(report, w->usage, written_in_place);
    REPORT(report, w->usage, fused);
    REPORT(report, w->usage, checked);
    REPORT(report, w->usage, speculated);
    REPORT(report, w->usage, skimmed);
}

static void load_fixed_inputs(worker *w) {
    ptrdiff_t lines = w->slice.lines;
    w->is_fixed[0] = false;
    for (int k = 1; k < w->plan->inputs; k++) {
        const view *v = &w->views[SLOT_X + k];
        /* An input that is the same at every position is loaded once, with two exceptions. If the
         * job casts, data must be loaded with each block, which is when its NaNs are found. And a
         * lossy cast must not fault where every element is missing. */
        w->is_fixed[k] = w->plan->length && !v->along->dims[0].stride[v->slot] &&
                         !(w->plan->casts && k < w->plan->traits->op->data) &&
                         !(is_lossy(&v->array) && w->plan->flags != FLAGS_NONE);
        if (w->is_fixed[k] && !(lines == w->fixed_lines && w->fixed[k] == v->array.data)) {
            w->fixed[k] = v->array.data;
            w->faults |= read_cast_slice(v, &(slice){0, 1, lines, false}, w->inputs[k], w->staging);
            for (int p = 0; p < 2; p++)
                memset(plane(w->inputs[k], p) + lines, 0, PLANE_SLACK * sizeof(word));
        }
    }
    w->fixed_lines = lines;
}

void view_lines(worker *w, ptrdiff_t index) {
    ptrdiff_t lines = view_bundle(&w->plan->job->set, &w->plan->bundling, index, w->views);
    w->slice = (slice){.lines = lines, .by_rows = w->plan->bundling.by_rows && lines > 1};
    w->strip = 0;
    load_fixed_inputs(w);
}

void view_strips(worker *strips, const worker *w, ptrdiff_t lines, ptrdiff_t strip) {
    for (int s = 0; s < slots_of(&w->plan->job->set); s++) {
        if (has_array(w->plan->job, s)) {
            strips->views[s] = w->views[s];
            strips->views[s].line_stride = strip * w->views[s].along->dims[0].stride[s];
        }
    }
    strips->slice = (slice){.lines = lines, .by_rows = lines > 1};
    strips->strip = strip;
    strips->faults = 0;
    strips->troubled = false;
    load_fixed_inputs(strips);
}

void blank_states(worker *w) {
    w->troubled = false;
    for (int k = 0; k < w->plan->traits->words; k++)
        passes()->fill(plane(w->states, k), blank_word(w->plan->traits, k, w->plan->identity),
                       w->slice.lines);
}

static void read_initial(worker *w) {
    const scan_job *job = w->plan->job;
    const slice section = {0, 1, w->slice.lines, false};
    view initial = w->views[SLOT_INITIAL];
    read_cast_slice(&initial, &section, w->states, w->staging);
    for (int k = parts_of(job->type); k < w->plan->traits->words; k++) {
        if (job->op->is_users) {
            initial.array.data += job->initial_pitch;
            gather(&initial, &section, (char *)plane(w->states, k));
        } else {
            passes()->fill(plane(w->states, k), 0, section.lines);
        }
    }
}

void start_states(worker *w) {
    const scan_job *job = w->plan->job;
    int words = w->plan->traits->words;
    ptrdiff_t lines = w->slice.lines;
    w->troubled = false;
    if (job->earlier_state && !is_grouped(w->plan)) {
        restore_state(job, w->views, lines, w->states);
        for (ptrdiff_t line = 0; line < lines; line++)
            w->troubled |= bits_of(plane(w->states, words)[line]) != 0;
    } else if (has_array(job, SLOT_INITIAL)) {
        read_initial(w);
    } else {
        blank_states(w);
    }
}

void end_states(worker *w) {
    const scan_job *job = w->plan->job;
    if (!job->is_stream)
        return;
    ptrdiff_t lines = w->slice.lines;
    if (!w->troubled)
        passes()->fill(plane(w->states, w->plan->traits->words), 0, lines);
    w->plan->kernels->show(w->results, w->states, lines, job);
    save_state(job, w->views, lines, w->results, w->states);
}
