/* The loops around a step, and the choice of their variant. */
#pragma once

#include "scan/step/visit.h"

/* For lines that fit one vector, whose states stay in registers. */
INLINE void run_narrow(variant v, const step_block *b, element parameters, ivec *faults) {
    state h = load_state(v, b->before, 0);
    for (ptrdiff_t at = 0; at < b->count; at++)
        h = visit(v, b, h, parameters, at, 0, faults);
    store_state(v, b->after, 0, h);
}

/* The CPU runs far enough ahead to fetch in time only if the step is short and has one input. */
INLINE bool needs_prefetching(variant v) { return v.words > 3 || v.inputs > 1; }

INLINE void prefetch_item(variant v, source items, ptrdiff_t at, ptrdiff_t line) {
    ptrdiff_t place = at * items.stride + line * (v.reads_floats ? sizeof(float) : sizeof(word));
    __builtin_prefetch((void *)((uintptr_t)items.data + place), 0, 2);
}

INLINE void prefetch_next_position(variant v, const step_block *b, ptrdiff_t at, ptrdiff_t line) {
    UNROLLED (k, v.inputs)
        prefetch_item(v, b->inputs[k].parts[0], at + 1, line);
    UNROLLED (k, v.outputs)
        prefetch_item(v, b->results[k].parts[0], at + 1, line);
}

/* For many lines, in the order of memory. In a buffer, the last vector of a position may spill into
 * the next position, which then overwrites it. */
INLINE void run_wide(variant v, const step_block *b, element parameters, ivec *faults) {
    planes before = b->before;
    for (ptrdiff_t at = 0; at < b->count; at++, before = b->after) {
        for (ptrdiff_t line = 0; line < b->lines; line += LANES) {
            if (needs_prefetching(v))
                prefetch_next_position(v, b, at, line);
            state h = visit(v, b, load_state(v, before, line), parameters, at, line, faults);
            store_state(v, b->after, line, h);
        }
    }
}

INLINE void run_groups(variant v, const step_block *b, element parameters, ivec *faults) {
    state h = {0};
    /* Without streaks no place equals `previous`, so the branch below is never mispredicted. */
    ptrdiff_t forgotten = b->has_streaks ? 0 : -1;
    for (ptrdiff_t at = 0, previous = -1; at < b->count; at++) {
        ptrdiff_t place = place_at(&b->groups, at);
        for (ptrdiff_t line = 0; line < (v.one_line ? 1 : b->lines); line += LANES) {
            /* Within a streak the state stays in registers, since reloading it would wait for the
             * store. */
            if (!v.one_line || place != previous)
                h = load_state(v, b->after, place + line);
            h = visit(v, b, h, parameters, at, line, faults);
            store_state(v, b->after, place + line, h);
        }
        previous = place | forgotten;
    }
}

INLINE unsigned run_variant(variant v, const step_block *given) {
    /* A copy can live in registers. */
    const step_block b = *given;
    element parameters = with_parameters(b.job);
    ivec faults = {0};
    variant skimming = v;
    skimming.skims = true;
    if (v.is_grouped)
        run_groups(v, &b, parameters, &faults);
    else if (v.one_line && v.rule->traits.has_costly_result && b.skims)
        run_narrow(skimming, &b, parameters, &faults);
    else if (v.one_line || b.lines <= LANES)
        run_narrow(v, &b, parameters, &faults);
    else
        run_wide(v, &b, parameters, &faults);
    return merge_lanes(faults);
}

INLINE variant with_flags(variant v, flag_source flags) {
    v.flags = flags;
    return v;
}

INLINE unsigned run_by_flags(variant v, const step_block *b) {
    if (b->flags == FLAGS_NONE && !always_finds_nans(&v.rule->traits))
        return run_variant(with_flags(v, FLAGS_NONE), b);
    if (b->flags != FLAGS_IN_BYTES && can_find_nans(&v.rule->traits))
        return run_variant(with_flags(v, FLAGS_IN_NANS), b);
    return run_variant(with_flags(v, FLAGS_IN_BYTES), b);
}

INLINE variant variant_of(const step_rule *rule, bool one_line) {
    const step_traits *t = &rule->traits;
    return (variant){rule,           t->words,      step_inputs(t),
                     t->op->outputs, step_parts(t), .one_line = one_line};
}

INLINE unsigned run_block(const step_rule *rule, bool one_line, const step_block *b) {
    variant v = variant_of(rule, one_line);
    if (!rule->traits.takes_floats || !b->inputs[0].holds_floats)
        return run_by_flags(v, b);
    v.reads_floats = true;
    return run_by_flags(v, b);
}

INLINE unsigned run_grouped_block(const step_rule *rule, bool one_line, const step_block *b) {
    variant v = variant_of(rule, one_line);
    v.is_grouped = true;
    return run_by_flags(v, b);
}

INLINE void show_states(const step_rule *rule, planes results, planes states, ptrdiff_t lines,
                        const scan_job *job) {
    variant v = variant_of(rule, false);
    element e = with_parameters(job);
    e.input[0].part[0] = e.input[0].part[1] = splat(e.missing_result);
    for (ptrdiff_t line = 0; line < lines; line += LANES) {
        value y = result_of(v, load_state(v, states, line), e);
        UNROLLED (p, v.parts)
            store(plane(results, p) + line, y.part[p]);
    }
}
