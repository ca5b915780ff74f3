/* The loops around a step, and the choice of their variant. */
#pragma once

#include "scan/step/visit.h"

INLINE void prefetch_item(variant v, source items, ptrdiff_t at, ptrdiff_t line) {
    ptrdiff_t place = at * items.stride + line * (v.reads_floats ? sizeof(float) : sizeof(word));
    __builtin_prefetch((void *)((uintptr_t)items.data + place), 0, 2);
}

INLINE void prefetch_position(variant v, const step_block *b, ptrdiff_t at, ptrdiff_t line) {
    UNROLLED (k, operands_of(v.rule->traits.op))
        prefetch_item(v, b->inputs[k].parts[0], at, line);
    UNROLLED (k, v.outputs)
        prefetch_item(v, b->results[k].parts[0], at, line);
}

/* Returns where the steps cease to be steady. Results come one position late, so that a division
 * has its operands when the CPU meets it. The first, of the state before, is overwritten. */
INLINE ptrdiff_t run_steadily(variant v, const step_block *b, state *h, element parameters,
                              ptrdiff_t at, ptrdiff_t end, ptrdiff_t line) {
    for (ptrdiff_t late = at; late < end; late = at++ + b->exclusive) {
        show_steady(v, b, *h, parameters, late, line);
        if (at == end)
            break;
        element e = read_element(v, b, parameters, at, line);
        if (!stays_steady(v, b, *h, e, line))
            break;
        *h = step_steadily(v, *h, e);
    }
    return at;
}

/* Takes some positions of one vector of lines, whose states stay in registers meanwhile. Steady
 * steps have a loop of their own. It shares nothing with the other, or it would lack registers. */
INLINE void run_vector(variant v, const step_block *b, planes before, planes after, ptrdiff_t at,
                       ptrdiff_t end, ptrdiff_t line, element parameters, ivec *faults) {
    enum { BETWEEN_TRIES = 32 };
    for (; at < end; before = after) {
        state h = load_state(v, before, 0);
        if (may_be_steady(v, b, h, parameters, line)) {
            at = run_steadily(v, b, &h, parameters, at, end, line);
            store_state(v, before = after, 0, h);
            if (at == end)
                return;
        }
        if (has_shortcut(v))
            h = reload_state(v, before);
        ptrdiff_t next_try =
            has_shortcut(v) && b->tries_shortcut ? smaller(at + BETWEEN_TRIES, end) : end;
        for (; at < next_try; at++)
            h = visit(v, b, h, parameters, at, line, faults);
        store_state(v, after, 0, h);
    }
}

/* Takes one position of the vectors from `line` to `end`. */
INLINE void run_position(variant v, const step_block *b, planes before, planes after, ptrdiff_t at,
                         ptrdiff_t line, ptrdiff_t end, element parameters, ivec *faults) {
    for (; line < end; line += LANES) {
        /* For a longer step, fetching this very position costs less than a branch would. */
        if (!is_short_step(&v.rule->traits) || b->prefetches)
            prefetch_position(v, b, at + b->prefetches, line);
        state h = visit(v, b, load_state(v, before, line), parameters, at, line, faults);
        store_state(v, after, line, h);
    }
}

/* In the order of memory. `last` is the first line of the last vector, and `slot` its place among
 * the states. */
INLINE void run_wide(variant v, const step_block *b, ptrdiff_t last, ptrdiff_t slot,
                     element parameters, ivec *faults) {
    const int parts = last < slot ? 2 : 1;
    for (ptrdiff_t at = 0; at < b->count; at++) {
        for (int part = 0; part < parts; part++) {
            planes after = planes_at(b->after, part * (slot - last));
            run_position(v, b, at ? after : b->before, after, at, part * last,
                         part + 1 < parts ? slot : b->lines, parameters, faults);
        }
    }
}

/* A few positions at a time, or all of them if there is only one vector. */
INLINE void run_deep(variant v, const step_block *b, ptrdiff_t last, element parameters,
                     ivec *faults) {
    const ptrdiff_t depth = last ? b->depth : b->count;
    for (ptrdiff_t first = 0; first < b->count; first += depth) {
        ptrdiff_t end = smaller(first + depth, b->count);
        for (ptrdiff_t slot = 0; slot < (v.one_line ? 1 : b->lines); slot += LANES) {
            ptrdiff_t line = smaller(slot, last);
            for (ptrdiff_t at = first; last && b->prefetches && at < end; at++)
                prefetch_position(v, b, at + depth, line);
            run_vector(v, b, first ? planes_at(b->after, slot) : planes_at(b->before, line),
                       planes_at(b->after, slot), first, end, line, parameters, faults);
        }
    }
}

/* A last vector that overlaps the one before keeps its states in a slot of its own until the end.
 * One that does not may spill into the next position, which must then come later. */
INLINE void run_lines(variant v, const step_block *b, element parameters, ivec *faults) {
    const ptrdiff_t slot = (b->lines - 1) & -LANES;
    const ptrdiff_t last = slot && b->overlaps ? b->lines - LANES : slot;
    if (!slot || (b->depth > 1 && b->overlaps))
        run_deep(v, b, last, parameters, faults);
    else
        run_wide(v, b, last, slot, parameters, faults);
    if (last < slot)
        store_state(v, b->after, last, load_state(v, b->after, slot));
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
            h = visit_either_way(v, b, h, planes_at(b->after, place + line), parameters, at, line,
                                 faults);
            store_state(v, b->after, place + line, h);
        }
        previous = place | forgotten;
    }
}

INLINE bool skims(variant v, const step_block *b) {
    return v.rule->traits.has_costly_result && b->skims;
}

INLINE variant skimming(variant v) {
    v.skims = true;
    return v;
}

INLINE void run_line(variant v, const step_block *b, element parameters, ivec *faults) {
    if (skims(v, b))
        run_deep(skimming(v), b, 0, parameters, faults);
    else
        run_deep(v, b, 0, parameters, faults);
}

INLINE void run_grouped_line(variant v, const step_block *b, element parameters, ivec *faults) {
    if (skims(v, b))
        run_groups(skimming(v), b, parameters, faults);
    else
        run_groups(v, b, parameters, faults);
}

/* The functions below get their loop as an argument. If they named it, GCC would optimise a copy of
 * it in each of their branches, for no step at all, and take twice as long over a short file. */
typedef void step_loop(variant v, const step_block *b, element parameters, ivec *faults);

INLINE unsigned run_variant(variant v, step_loop *loop, const step_block *given) {
    /* A copy can live in registers. */
    const step_block b = *given;
    ivec faults = {0};
    loop(v, &b, with_parameters(b.job), &faults);
    return merge_lanes(faults);
}

INLINE variant with_flags(variant v, flag_source flags) {
    v.flags = flags;
    return v;
}

INLINE unsigned run_by_flags(variant v, step_loop *loop, const step_block *b) {
    const step_traits *t = &v.rule->traits;
    if (b->flags == FLAGS_NONE && !always_finds_nans(t))
        return run_variant(with_flags(v, FLAGS_NONE), loop, b);
    if (b->flags != FLAGS_IN_BYTES && can_find_nans(t))
        return run_variant(with_flags(v, FLAGS_IN_NANS), loop, b);
    return run_variant(with_flags(v, FLAGS_IN_BYTES), loop, b);
}

INLINE variant variant_of(const step_rule *rule, bool one_line) {
    const step_traits *t = &rule->traits;
    return (variant){rule,           t->words,      step_inputs(t),
                     t->op->outputs, step_parts(t), .one_line = one_line};
}

INLINE unsigned run_block(variant v, step_loop *loop, const step_block *b) {
    if (!v.rule->traits.takes_floats || !b->inputs[0].holds_floats)
        return run_by_flags(v, loop, b);
    v.reads_floats = true;
    return run_by_flags(v, loop, b);
}

INLINE unsigned run_grouped_block(variant v, step_loop *loop, const step_block *b) {
    v.is_grouped = true;
    return run_by_flags(v, loop, b);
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
