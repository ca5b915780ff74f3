/* The plain loop, for the ranges of a line where regrouping is not safe.
 *
 * Only here can an accumulator overflow or turn invalid. Faults are read from the values, since the
 * CPU's flags also cover lanes and intermediates that nobody sees. An exclusive scan shows a value
 * one step late, or never, so its faults wait in the frontier until then. */
#pragma once

#include "base/control.h"
#include "scan/tree/state.h"

INLINE mask all_finite(state s, int parts) {
    mask finite = ~(mask){0};
    UNROLLED (p, parts) {
        finite &= is_finite(s.part[p]);
    }
    return finite;
}

INLINE mask has_nan(state s, int parts) {
    mask nan = {0};
    UNROLLED (p, parts) {
        nan |= is_nan(s.part[p]);
    }
    return nan;
}

INLINE ivec faults_between(state before, state x, state after, int parts) {
    mask overflow = all_finite(before, parts) & all_finite(x, parts) & ~all_finite(after, parts);
    mask invalid = ~has_nan(before, parts) & ~has_nan(x, parts) & has_nan(after, parts);
    return (overflow & FAULT_OVERFLOW) | (invalid & FAULT_INVALID);
}

INLINE ivec faults_of_step(variant v, state before, state x, state after) {
    if (!v.rule->has_separate_parts)
        return faults_between(before, x, after, v.parts);
    ivec faults = {0};
    UNROLLED (p, v.parts) {
        faults |= faults_between(one_part(before.part[p]), one_part(x.part[p]),
                                 one_part(after.part[p]), 1);
    }
    return faults;
}

INLINE void check_carry(variant v, frontier *f, ptrdiff_t lines) {
    mask any_wild = {0};
    for (ptrdiff_t line = 0; v.rule->tame && line < lines; line += LANES) {
        mask wild = ~is_tame(v, load_state(f->carry, line, v.parts, false));
        ivec waiting = f->troubled ? (ivec)load(f->status + line) & ~STATUS_PLAIN : (ivec){0};
        store(f->status + line, (vec)(waiting | (wild & STATUS_PLAIN)));
        any_wild |= wild & first_lanes(lines - line);
    }
    f->troubled = any(any_wild);
}

INLINE unsigned repair_columns(variant v, const block *b, const frontier *f, ptrdiff_t line) {
    ptrdiff_t lines = b->slice.lines;
    mask real = first_lanes(lines - line);
    ivec status = f->troubled ? (ivec)load(f->status + line) & real : (ivec){0};
    mask plain = status >> 63;
    ivec waiting = status & ~STATUS_PLAIN, faults = {0};
    state last = load_state(f->last, line, v.parts, false);

    for (ptrdiff_t at = line; at < lines * b->slice.count; at += lines) {
        mask reset = b->segmented ? is_set(load(plane(b->x, v.parts) + at)) : (mask){0};
        if (at == line && b->starts_afresh)
            reset = ~(mask){0};
        plain = (plain & ~reset) | (real & ~v.rule->tame(load_state(b->local, at, v.parts, false)));
        faults |= b->exclusive ? waiting & ~reset : waiting;

        state x = load_state(b->x, at, v.parts, false);
        state looped = choose_state(reset, x, combine(v, last, x), v.parts);
        state y = choose_state(plain, looped, load_state(b->y, at, v.parts, false), v.parts);
        store_state(b->y, at, v.parts, false, y);
        mask suspect = plain & ~reset & ~all_finite(y, v.parts) &
                       ~has_nan(last, v.rule->has_separate_parts ? 0 : v.parts);
        waiting = any(suspect) ? faults_of_step(v, last, x, y) & suspect : (ivec){0};
        last = y;
    }
    if (!b->exclusive)
        faults |= waiting, waiting = (ivec){0};
    store(f->status + line, (vec)(waiting | (plain & STATUS_PLAIN)));
    return merge_lanes(faults);
}

INLINE ptrdiff_t find_wild(variant v, const block *b, ptrdiff_t at, ptrdiff_t end) {
    while (at + LANES <= end && !any(~v.rule->tame(load_state(b->local, at, v.parts, false))))
        at += LANES;
    while (at < end && any(v.rule->tame(load_state(b->local, at, v.parts, true))))
        at++;
    return at;
}

INLINE bool resets_at(variant v, const block *b, ptrdiff_t at) {
    return b->segmented && bits_of(plane(b->x, v.parts)[at]);
}

/* Runs the plain loop over [at, end). Returns the faults before the last element, and leaves
 * that one's in `waiting`. */
INLINE unsigned loop_along(variant v, const block *b, state *last, ptrdiff_t at, ptrdiff_t end,
                           unsigned *waiting) {
    state before = *last, after = before;
    unsigned faults = *waiting;
    *waiting = 0;
    mask settled = ~(mask){0};
    UNROLLED (p, v.parts) {
        settled &= is_nan(before.part[p]);
    }
    if (any(settled)) {
        UNROLLED (p, v.parts) {
            for (ptrdiff_t i = at; i < end; i++)
                plane(b->y, p)[i] = NAN;
        }
        return faults;
    }
    for (ptrdiff_t i = at; i < end; i++) {
        after = combine(v, after, load_state(b->x, i, v.parts, true));
        store_state(b->y, i, v.parts, true, after);
    }
    *last = after;
    /* Values only move from finite to infinite to NaN, so the two ends tell of any fault. */
    if (any(faults_of_step(v, before, (state){0}, after) > 0)) {
        for (ptrdiff_t i = at; i < end; i++, before = after) {
            after = load_state(b->y, i, v.parts, true);
            faults |= *waiting;
            *waiting = faults_of_step(v, before, load_state(b->x, i, v.parts, true), after)[0];
        }
    }
    return faults;
}

/* How far the plain loop runs between two looks for faults. */
enum { CHECK_INTERVAL = 32 };

INLINE unsigned repair_row(variant v, const block *b, const frontier *f, ptrdiff_t line) {
    ptrdiff_t start = line * b->slice.count, end = start + b->slice.count;
    int64_t status = f->troubled ? bits_of(f->status[line]) : 0;
    bool plain = status & STATUS_PLAIN;
    unsigned waiting = status & ~STATUS_PLAIN, faults = 0;
    state last = load_state(f->last, line, v.parts, true);

    for (ptrdiff_t at = start; at < end;) {
        if (!plain || resets_at(v, b, at)) {
            if (!b->exclusive)
                faults |= waiting;
            waiting = 0;
            at = find_wild(v, b, at, end);
            if (!(plain = at < end))
                break;
            if (resets_at(v, b, at) || (at == start && b->starts_afresh)) {
                last = load_state(b->x, at, v.parts, true);
                store_state(b->y, at++, v.parts, true, last);
                continue;
            }
            if (at > start)
                last = load_state(b->y, at - 1, v.parts, true);
        }
        ptrdiff_t stop = smaller(at + CHECK_INTERVAL, end);
        for (ptrdiff_t i = at + 1; b->segmented && i < stop; i++)
            if (resets_at(v, b, i))
                stop = i;
        faults |= loop_along(v, b, &last, at, stop, &waiting);
        at = stop;
    }
    if (!b->exclusive)
        faults |= waiting, waiting = 0;
    f->status[line] = word_of(waiting | (plain ? STATUS_PLAIN : 0));
    return faults;
}

INLINE unsigned repair(variant v, const block *given, frontier *f) {
    if (!v.rule->tame)
        return 0;
    const block b = *given;
    unsigned faults = 0;
    for (ptrdiff_t line = 0; line < b.slice.lines; line += b.slice.by_rows ? 1 : LANES)
        faults |= b.slice.by_rows ? repair_row(v, &b, f, line) : repair_columns(v, &b, f, line);
    int64_t statuses = 0;
    for (ptrdiff_t line = 0; line < b.slice.lines; line++)
        statuses |= bits_of(f->status[line]);
    f->troubled = statuses;
    return faults;
}
