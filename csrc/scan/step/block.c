#include "scan/step/block.h"

#include <stdlib.h>
#include <string.h>

#include "array/passes.h"
#include "base/control.h"
#include "scan/segments.h"
#include "scan/step/groups.h"
#include "scan/step/rows.h"

/* Points at the slice in its array, if the kernels can step through it there. If not, `data` is
 * NULL. */
static step_items lying_in_place(const view *v, const slice *s, const step_block *b) {
    ptrdiff_t size = size_of(v->array.stored), step = v->along->dims[0].stride[v->slot];
    /* The last vector may reach into later positions of the same lines, but no further. */
    bool may_spill =
        step == s->lines * size && s->first + s->count + isa.lanes <= v->along->dims[0].size;
    bool fills_vectors =
        v->line_stride == size && (b->overlaps || may_spill || !(s->lines & (isa.lanes - 1)));
    bool fits = s->by_rows ? llabs(step) == size : s->lines == 1 || fills_vectors;
    fits &= v->along->rank == 1 && !v->array.swapped;
    source items = {v->array.data + s->first * step, s->by_rows ? v->line_stride : step};
    return (step_items){.parts = {fits ? items : (source){0}},
                        .holds_floats = v->array.stored == FORMAT_F32,
                        .is_reversed = step < 0};
}

static step_items in_buffer(const slice *s, planes p, bool holds_floats) {
    int size = holds_floats ? sizeof(float) : sizeof(word);
    return (step_items){
        .parts = {dense_source(s, p.data, size), dense_source(s, plane(p, 1), size)},
        .holds_floats = holds_floats};
}

/* Flags lie position after position, whichever way the other buffers do. */
static slice slice_of_flags(const worker *w) {
    return (slice){w->slice.first, w->slice.count, w->slice.lines, false};
}

/* Finds the NaNs among x, and clears whatever is missing. */
static void clear_gaps(worker *w, word *values, bool finds_nans) {
    const slice *s = &w->slice;
    for (ptrdiff_t line = 0; line < s->lines; line++) {
        for (ptrdiff_t at = 0; at < s->count; at++) {
            word *value = values + line * line_step(s) + at * position_step(s);
            char *gap = &w->gaps[at * s->lines + line];
            *gap |= finds_nans && isnan(*value);
            if (*gap)
                *value = 0;
        }
    }
}

/* Missing elements are found and cleared before the cast, which could fault on them or hide a
 * NaN. */
static void read_and_cast(worker *w, int k) {
    const scan_job *job = w->plan->job;
    const operand *input = &w->views[SLOT_X + k].array;
    read_slice(&w->views[SLOT_X + k], &w->slice, w->inputs[k], w->staging);
    if (skips_nans(job) || has_array(job, SLOT_MASK)) {
        bool finds_nans =
            k < job->op->traits->data && skips_nans(job) && !is_integer(input->stored);
        clear_gaps(w, w->inputs[k].data, finds_nans);
        if (domain_of(input->stored) == COMPLEX) {
            clear_gaps(w, plane(w->inputs[k], 1), finds_nans);
            clear_gaps(w, w->inputs[k].data, false);
        }
    }
    if (is_lossy(input))
        w->faults |= cast_values(w->inputs[k], slice_size(&w->slice), input->stored, input->cast,
                                 w->staging);
}

static step_items load_input(worker *w, const step_block *b, int k, bool may_be_floats) {
    const view *v = &w->views[SLOT_X + k];
    const slice *s = &w->slice;
    planes buffer = w->inputs[k];
    if (w->is_fixed[k])
        return (step_items){{{(char *)buffer.data, 0}, {(char *)plane(buffer, 1), 0}},
                            .is_fixed = true};
    bool is_float = may_be_floats && v->array.stored == FORMAT_F32;
    if (w->plan->casts && v->slot != times_slot(w->plan->job)) {
        read_and_cast(w, k);
    } else if (is_float || is_wide(&v->array)) {
        step_items found = lying_in_place(v, s, b);
        if (found.parts[0].data) {
            w->usage.read_in_place += slice_size(s);
            return found;
        }
        gather(v, s, (char *)buffer.data);
        return in_buffer(s, buffer, is_float);
    } else {
        read_slice(v, s, buffer, w->staging);
    }
    return in_buffer(s, buffer, false);
}

/* For a block without flags: x, with the identity in each masked place. */
static step_items load_filled(worker *w, const step_block *b) {
    const slice *s = &w->slice;
    word *buffer = w->inputs[0].data;
    source items = lying_in_place(&w->views[SLOT_X], s, b).parts[0];
    if (s->lines > 1 || !items.data || items.stride != sizeof(word)) {
        gather(&w->views[SLOT_X], s, (char *)buffer);
        items.data = (char *)buffer;
    }
    gather(&w->views[SLOT_MASK], s, w->gaps);
    passes()->copy_unless(buffer, items.data, w->gaps, w->plan->identity, slice_size(s));
    return in_buffer(s, w->inputs[0], false);
}

void load_flags(worker *w) {
    const scan_job *job = w->plan->job;
    const slice flags = slice_of_flags(w), *s = &flags;
    if (has_array(job, SLOT_MASK))
        gather(&w->views[SLOT_MASK], s, w->gaps);
    else
        memset(w->gaps, 0, slice_size(s));

    if (is_segmented(job) && !(w->strip && job->offsets)) {
        read_resets(job, w->views, s, w->resets, w->results, w->staging);
        return;
    }
    memset(w->resets, 0, slice_size(s));
    for (ptrdiff_t lane = 0; job->offsets && lane < s->lines; lane++)
        mark_offsets(job, (slice){s->first + lane * w->strip, s->count, 1, false}, s->lines,
                     w->resets + lane);
}

INLINE planes results_of(const worker *w, int output) {
    return planes_from(w->results, 2 * output);
}

/* Loads the slice as a block. A careful block reads every input as words, and checks its faults by
 * the values. */
static void load_block(worker *w, step_block *b, bool is_careful) {
    const step_plan *plan = w->plan;
    const scan_job *job = plan->job;
    b->count = w->slice.count;
    b->lines = w->slice.lines;
    b->before = w->states;
    b->after = w->spare;
    b->job = job;
    b->flags = is_careful ? FLAGS_IN_BYTES : plan->flags;
    b->exclusive = job->exclusive;
    b->keeps_nans = skips_nans(job) && job->nan == NAN_KEEP;
    b->skims = false;
    b->prefetches = plan->prefetches;
    b->depth = plan->depth;
    /* Waiting faults change where they lie, and so must take each line once. */
    b->overlaps =
        b->lines >= isa.lanes && !is_careful && w->slice.first + b->count > plan->overlaps_from;
    b->tries_shortcut = plan->tries_shortcut;
    b->batches = w->batches;
    b->first_flag = 0;
    b->flag_pitch = b->lines;
    b->finds_nans = skips_nans(job) && !plan->casts;
    b->gaps = w->gaps;
    b->resets = w->resets;
    b->missing = has_array(job, SLOT_MISSING) ? w->missing : NULL;
    b->checks_faults = is_careful;
    b->identity = plan->identity;
    b->is_speculative = w->is_speculative;
    b->skips_nans = job->nan != NAN_PROPAGATE;
    b->groups.codes = NULL;
    if (is_grouped(plan))
        aim_at_groups(w, b);
    if (b->flags == FLAGS_IN_BYTES)
        load_flags(w);
    for (int k = 0; k < plan->inputs; k++) {
        bool may_be_floats = k ? plan->traits->takes_floats : plan->reads_floats && !is_careful;
        bool fills_gaps = b->flags != FLAGS_IN_BYTES && has_array(job, SLOT_MASK);
        b->inputs[k] = fills_gaps ? load_filled(w, b) : load_input(w, b, k, may_be_floats);
    }
    for (int k = 0; k < plan->outputs; k++)
        b->results[k] = in_buffer(&w->slice, results_of(w, k), false);
}

static unsigned call_kernel(worker *w, const step_block *b) {
    if (w->slice.by_rows)
        return rows()->run(w->plan->kernels, b, &w->usage.fused);
    return b->lines == 1 ? w->plan->kernels->line(b) : w->plan->kernels->lanes(b);
}

static bool runs_without_faults(worker *w, const step_block *b) {
    /* Rounding to float32 may overflow, but the kernels for groups leave that to a later pass. */
    unsigned watched = w->plan->traits->faults | (b->groups.codes ? 0 : FAULT_OVERFLOW);
    if (w->plan->traits->is_opaque)
        watched = 0;
    /* A skim is not done again block by block. */
    bool keeps_states = b->groups.codes && watched && !b->skims;
    if (keeps_states)
        note_groups(w, b);
    take_faults();
    w->faults |= call_kernel(w, b);
    bool is_sound = !(take_faults() & watched);
    if (keeps_states && !is_sound)
        restore_groups(w, b);
    return is_sound;
}

/* Writes the results from the worker's buffer. Unless it `rounds`, they are already items of the
 * outputs. */
static void write_results(worker *w, bool rounds) {
    const step_plan *plan = w->plan;
    for (int k = 0; k < plan->outputs && !plan->job->is_total; k++) {
        const view *out = &w->views[output_slot(plan->job, k)];
        if (rounds)
            w->faults |=
                write_slice(out, &w->slice, results_of(w, k),
                            widest_of(result_format(plan->job, k)), plan->non_temporal, w->staging);
        else
            write_items(out, &w->slice, (char *)results_of(w, k).data, plan->non_temporal);
    }
}

static void swap_states(worker *w) {
    planes spent = w->states;
    w->states = w->spare;
    w->spare = spent;
}

static void end_block(worker *w) {
    slice flags = slice_of_flags(w);
    if (has_array(w->plan->job, SLOT_MISSING) && !w->plan->job->is_total)
        write_items(&w->views[SLOT_MISSING], &flags, w->missing, false);
    swap_states(w);
}

/* Aims the kernel at the outputs, or at buffers of their items. Returns whether it writes every
 * output in place. */
static bool aim_results(worker *w, step_block *b) {
    const step_plan *plan = w->plan;
    bool writes_through = plan->writes_through;
    for (int k = 0; k < plan->outputs; k++) {
        b->results[k] = lying_in_place(&w->views[output_slot(plan->job, k)], &w->slice, b);
        writes_through &= b->results[k].parts[0].data != NULL;
    }
    for (int k = 0; !writes_through && k < plan->outputs; k++)
        b->results[k] = in_buffer(&w->slice, results_of(w, k), b->results[k].holds_floats);
    return writes_through;
}

/* Takes a block without checks. If the CPU flags a fault, it returns false, with the states and the
 * inputs as they were. */
static bool step_quickly(worker *w) {
    const step_plan *plan = w->plan;
    step_block b;
    load_block(w, &b, false);
    bool writes_through = plan->writes_as_is && !plan->job->is_total && aim_results(w, &b);
    if (!runs_without_faults(w, &b))
        return false;
    w->usage.written_in_place += writes_through * slice_size(&w->slice);
    if (!writes_through)
        write_results(w, !plan->writes_as_is);
    end_block(w);
    return true;
}

static void step_carefully(worker *w) {
    int words = w->plan->traits->words;
    word *waiting = plane(w->spare, words);
    step_block b;
    load_block(w, &b, true);
    w->usage.checked += slice_size(&w->slice);
    for (ptrdiff_t line = 0; line < b.lines; line++)
        waiting[line] = w->troubled ? plane(w->states, words)[line] : 0;
    w->faults |= call_kernel(w, &b);
    /* Among groups, a fault may wait for as long as its group does. */
    w->troubled = b.groups.codes && faults_can_wait(w->plan);
    for (ptrdiff_t line = 0; !b.groups.codes && line < b.lines; line++)
        w->troubled |= bits_of(waiting[line]) != 0;
    write_results(w, true);
    end_block(w);
}

/* Aims the slice at the positions from `first`, up to `end` at most. Returns where it stops. */
static ptrdiff_t aim(worker *w, ptrdiff_t first, ptrdiff_t end) {
    w->slice.first = first;
    w->slice.count = smaller(w->count, end - first);
    return first + w->slice.count;
}

void step_range(worker *w, ptrdiff_t first, ptrdiff_t end) {
    while (first < end) {
        first = aim(w, first, end);
        if (w->troubled || !step_quickly(w))
            step_carefully(w);
    }
}

static bool skim(worker *w) {
    step_block b;
    load_block(w, &b, false);
    b.skims = true;
    if (!runs_without_faults(w, &b))
        return false;
    swap_states(w);
    return true;
}

bool speculate_range(worker *w, ptrdiff_t first, ptrdiff_t end) {
    bool is_sound = w->is_speculative = true;
    while (is_sound && first < end) {
        first = aim(w, first, end);
        is_sound = (w->plan->traits->has_opaque_result ? skim : step_quickly)(w) && !w->faults;
    }
    w->is_speculative = false;
    return is_sound;
}

bool skim_range(worker *w, ptrdiff_t first, ptrdiff_t end) {
    while (first < end) {
        first = aim(w, first, end);
        if (!skim(w))
            return false;
    }
    return true;
}
