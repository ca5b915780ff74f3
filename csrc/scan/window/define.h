/* All that a file needs whose operation is a statistic of windows. */
#pragma once

#include "base/narrower.h"
#include "scan/window/kernels.h"

/* A file whose summaries are larger says so first. */
#ifndef SUMMARY_WORDS
#define SUMMARY_WORDS 8
#endif

/* In each lane, all that the statistic needs to know of some elements. The first word is their
 * count. */
typedef struct {
    vec word[SUMMARY_WORDS];
    bool has_begun; /* a constant: every lane is known to have values */
} summary;

enum { COUNT };

typedef struct {
    int inputs;
    bool is_integer;
    int64_t blank; /* the bits of the second word of no elements; the others are zero */
    /* The engine keeps the count, so these must not change it. A missing element may hold
     * anything. */
    summary (*step)(summary s, const vec x[], mask missing);
    summary (*merge)(summary older, summary newer);
    vec (*result)(summary s, const vec parameter[]);
    bool has_pivots; /* `step` and `merge` are shorter once a summary `has_begun` */
} window_rule;

/* A rule, and the variant of it that is being compiled. The loops are inlined with it as a
 * constant. */
typedef struct {
    const window_rule *rule;
    int8_t words;
    bool one_line;
    /* For whole panes of a few positions, without checks. Their steps always look for a pivot,
     * since a second loop would cost more than it saves. */
    bool is_short;
} variant;

INLINE vec load_word(variant v, const word *from) {
    return v.one_line ? load_first_word((const char *)from) : load(from);
}

INLINE void store_word(variant v, word *to, vec w) {
    if (v.one_line)
        *to = w[0];
    else
        store(to, w);
}

INLINE bool in_any_line(variant v, mask m) { return v.one_line ? m[0] : any(m); }

INLINE summary blank(variant v) {
    return (summary){.word = {splat(0), splat(word_of(v.rule->blank))}};
}

INLINE summary load_summary(variant v, const word *from, ptrdiff_t index) {
    summary s = {0};
    UNROLLED (w, v.words) {
        s.word[w] = load_word(v, from + (index * v.words + w) * (v.one_line ? 1 : LANES));
    }
    return s;
}

INLINE void store_summary(variant v, word *to, ptrdiff_t index, summary s) {
    UNROLLED (w, v.words) {
        store_word(v, to + (index * v.words + w) * (v.one_line ? 1 : LANES), s.word[w]);
    }
}

INLINE summary take(variant v, summary s, planes inputs, ptrdiff_t place) {
    vec x[] = {load_word(v, inputs.data + place),
               load_word(v, plane(inputs, v.rule->inputs - 1) + place)};
    mask missing = v.rule->is_integer ? is_nan(x[1]) : is_nan(x[0]) | is_nan(x[1]);
    s = v.rule->step(s, x, missing);
    s.word[COUNT] += zero_where(missing, splat(1));
    return s;
}

INLINE summary merged(variant v, summary older, summary newer) {
    summary s = v.rule->merge(older, newer);
    s.word[COUNT] = older.word[COUNT] + newer.word[COUNT];
    return s;
}

/* Writes the result of a window. In a careful kernel, `unsound` turns from 0 to NaN at a result
 * that has enough values and yet is not finite. */
INLINE void emit(variant v, const window_buffers *b, const vec parameter[], ptrdiff_t place,
                 summary s, vec *unsound) {
    mask lacks = above(parameter[MIN_PERIODS], s.word[COUNT]);
    vec y = v.rule->result(s, parameter);
    store_word(v, plane(b->outputs, RESULTS) + place,
               choose(lacks, splat(v.rule->is_integer ? 0 : NAN), y));
    if (__builtin_expect(b->is_careful, 0)) {
        store_word(v, plane(b->outputs, LACKS) + place, (vec)(lacks & 1));
        if (!v.rule->is_integer)
            *unsound *= zero_where(lacks | ~first_lanes(v.one_line ? 1 : LANES), y);
    }
}

INLINE void spread_parameters(vec parameter[], const window_buffers *b) {
    UNROLLED (k, OWN_PARAMETER + 1) {
        parameter[k] = splat(b->parameters[k]);
    }
}

/* Whether the step must still look for a pivot. */
INLINE bool is_beginning(variant v, summary s) {
    return !v.rule->has_pivots || v.is_short || in_any_line(v, equal(s.word[COUNT], splat(0)));
}

/* Scans backward from `end`. Suffix k summarises the k positions before `end`, together with
 * `later`. */
INLINE void scan_suffixes(variant v, const window_buffers *b, summary later, planes inputs,
                          ptrdiff_t end, ptrdiff_t most) {
    if (!v.is_short)
        store_summary(v, b->suffixes, 0, later);
    ptrdiff_t k = 1;
    for (; k <= most && is_beginning(v, later); k++)
        store_summary(v, b->suffixes, k, later = take(v, later, inputs, (end - k) * b->pitch));
    for (later.has_begun = true; k <= most; k++)
        store_summary(v, b->suffixes, k, later = take(v, later, inputs, (end - k) * b->pitch));
}

/* Call this as positions pass. `wait` counts those until the next prefetches. */
INLINE void fetch_ahead(variant v, prefetcher *ahead, int count, ptrdiff_t *wait,
                        ptrdiff_t passed) {
    if (__builtin_expect((*wait -= passed) > 0, 1))
        return;
    do {
        UNROLLED (k, count)
            prefetch_next(&ahead[k], v.one_line ? 1 : PREFETCH_PERIOD * LANES / PREFETCH_ITEMS);
    } while ((*wait += PREFETCH_PERIOD) <= 0 && v.is_short);
}

/* What the loop over the panes carries from one position to the next. */
typedef struct {
    summary prefix;
    const word *suffix; /* the one that completes the next window */
    ptrdiff_t suffix_step, place;
    /* Results come one position late, so that a division has its operands when the CPU meets it,
     * and does not hold up the scheduler. The first, of no window, is overwritten. */
    summary late;
    ptrdiff_t late_place;
    vec unsound;
    ptrdiff_t until_prefetch;
} pane_loop;

INLINE void visit(variant v, const window_buffers *b, const vec parameter[], pane_loop *loop,
                  prefetcher *ahead) {
    if (!v.is_short)
        fetch_ahead(v, ahead, PREFETCHERS, &loop->until_prefetch, 1);
    loop->prefix = take(v, loop->prefix, b->inputs, loop->place);
    summary s = merged(v, load_summary(v, loop->suffix, 0), loop->prefix);
    emit(v, b, parameter, loop->late_place, loop->late, &loop->unsound);
    loop->late = s, loop->late_place = loop->place;
    loop->place += b->pitch;
    loop->suffix -= loop->suffix_step;
}

/* The panes of the vector whose turn would start at `lane`. */
INLINE counted_panes panes_of_vector(variant v, counted_panes c, ptrdiff_t lane) {
    ptrdiff_t line = larger(0, smaller(lane, c.buffers.pitch - LANES));
    c.buffers.inputs.data += line, c.buffers.outputs.data += line;
    c.older.data = c.older.data ? c.older.data + line : NULL;
    c.later = c.later && !v.is_short ? c.later + lane * v.words : NULL;
    c.earlier = c.earlier && !v.is_short ? c.earlier + lane * v.words : NULL;
    return c;
}

INLINE void run_panes(variant v, const counted_panes c, const vec parameter[], pane_loop *loop) {
    const window_buffers *b = &c.buffers;
    const ptrdiff_t summary_words = v.words * (v.one_line ? 1 : LANES);
    planes older = c.older;
    loop->place = loop->late_place = 0;
    loop->late = blank(v);
    for (ptrdiff_t first = 0; first < c.count; first += c.size) {
        ptrdiff_t most = older.data ? c.size - 1 : 0, count = smaller(c.size, c.count - first);
        if (v.is_short)
            fetch_ahead(v, c.ahead, PREFETCHERS, &loop->until_prefetch, count);
        scan_suffixes(v, b, c.later ? load_summary(v, c.later, 0) : blank(v), older, c.size, most);
        loop->prefix = c.earlier ? load_summary(v, c.earlier, 0) : blank(v);
        loop->suffix = b->suffixes + most * summary_words;
        loop->suffix_step = older.data ? summary_words : 0;
        older = planes_at(b->inputs, loop->place);
        ptrdiff_t end = loop->place + count * b->pitch;
        while (loop->place < end && is_beginning(v, loop->prefix))
            visit(v, b, parameter, loop, c.ahead);
        for (loop->prefix.has_begun = true; loop->place < end;)
            visit(v, b, parameter, loop, c.ahead);
        if (c.earlier)
            store_summary(v, c.earlier, 0, loop->prefix);
    }
    emit(v, b, parameter, loop->late_place, loop->late, &loop->unsound);
}

/* Summaries of neighbouring positions, with a plane for each word. */
INLINE summary load_planar(variant v, planes from, ptrdiff_t at) {
    summary s = {0};
    UNROLLED (w, v.words)
        s.word[w] = load_word(v, plane(from, w) + at);
    return s;
}

INLINE void store_planar(variant v, planes to, ptrdiff_t at, summary s) {
    UNROLLED (w, v.words)
        store_word(v, plane(to, w) + at, s.word[w]);
}

/* Extends a summary of one line by `count` elements, up or down from the first of `inputs`, and
 * notes it at each of their places. */
INLINE summary scan_line(variant v, summary s, planes inputs, planes to, ptrdiff_t count, int way) {
    ptrdiff_t at = 0;
    for (; at != way * count && is_beginning(v, s); at += way)
        store_planar(v, to, at, s = take(v, s, inputs, at));
    for (s.has_begun = true; at != way * count; at += way)
        store_planar(v, to, at, s = take(v, s, inputs, at));
    s.has_begun = false;
    return s;
}

INLINE summary window_at(variant v, planes suffixes, ptrdiff_t suffix, planes prefixes,
                         ptrdiff_t at) {
    return merged(v, suffixes.data ? load_planar(v, suffixes, suffix) : blank(v),
                  load_planar(v, prefixes, at));
}

/* Long panes of one line. Only their scans are serial, so the lanes take the results. */
INLINE void run_line(variant v, const counted_panes c, const vec parameter[], pane_loop *loop) {
    enum { BATCH = 32 };
    const window_buffers *b = &c.buffers;
    const variant wide = {v.rule, v.words, .one_line = false};
    word room[SUMMARY_WORDS][BATCH];
    const planes prefixes = {room[0], BATCH};
    planes older = c.older;
    for (ptrdiff_t first = 0; first < c.count;
         older = planes_at(b->inputs, first), first += c.size) {
        const planes suffixes = {older.data ? b->suffixes : NULL, c.size + PLANE_SLACK};
        if (older.data) {
            summary later = c.later ? load_summary(v, c.later, 0) : blank(v);
            store_planar(v, suffixes, c.size, later);
            scan_line(v, later, planes_at(older, c.size - 1), planes_at(suffixes, c.size - 1),
                      c.size - 1, -1);
        }
        summary prefix = c.earlier ? load_summary(v, c.earlier, 0) : blank(v);
        for (ptrdiff_t done = 0, left = smaller(c.size, c.count - first); left > 0;
             done += BATCH, left -= BATCH) {
            ptrdiff_t count = smaller(BATCH, left), at = 0;
            prefix = scan_line(v, prefix, planes_at(b->inputs, first + done), prefixes, count, 1);
            for (; at + LANES <= count; at += LANES) {
                fetch_ahead(v, c.ahead, PREFETCHERS, &loop->until_prefetch, LANES);
                emit(wide, b, parameter, first + done + at,
                     window_at(wide, suffixes, done + at + 1, prefixes, at), &loop->unsound);
            }
            for (; at < count; at++)
                emit(v, b, parameter, first + done + at,
                     window_at(v, suffixes, done + at + 1, prefixes, at), &loop->unsound);
        }
        if (c.earlier)
            store_summary(v, c.earlier, 0, prefix);
    }
}

INLINE bool run_vectors(variant v, const counted_panes *given) {
    /* A copy can live in registers. */
    counted_panes c = *given;
    if (v.one_line)
        c.buffers.pitch = 1;
    if (v.is_short) {
        c.buffers.is_careful = false;
        store_summary(v, c.buffers.suffixes, 0, blank(v));
    }
    vec parameter[OWN_PARAMETER + 1];
    spread_parameters(parameter, &c.buffers);
    pane_loop loop = {.until_prefetch = c.ahead ? 1 : PTRDIFF_MAX};
    if (v.one_line && !v.is_short) {
        run_line(v, c, parameter, &loop);
        return any(is_nan(loop.unsound));
    }
    for (ptrdiff_t lane = 0; lane < c.buffers.pitch; lane += LANES)
        run_panes(v, panes_of_vector(v, c, lane), parameter, &loop);
    return in_any_line(v, is_nan(loop.unsound));
}

INLINE bool run_counted(variant v, const counted_panes *c) {
    enum { LONGEST_SHORT = 8, LONGEST_SHORT_OF_LINE = 15 };
    if (c->size > (v.one_line ? LONGEST_SHORT_OF_LINE : LONGEST_SHORT) || c->earlier ||
        c->buffers.is_careful)
        return run_vectors(v, c);
    v.is_short = true;
    return run_vectors(v, c);
}

INLINE bool run_skim(variant v, const counted_panes *given) {
    ptrdiff_t until_prefetch = given->ahead ? 1 : PTRDIFF_MAX;
    for (ptrdiff_t lane = 0; lane < given->buffers.pitch; lane += LANES) {
        const counted_panes c = panes_of_vector(v, *given, lane);
        summary s = c.later ? load_summary(v, c.later, 0) : blank(v);
        ptrdiff_t at = c.size - 1;
        for (; at >= 0 && is_beginning(v, s); at--) {
            fetch_ahead(v, c.ahead, 1, &until_prefetch, 1);
            s = take(v, s, c.older, at * c.buffers.pitch);
        }
        for (s.has_begun = true; at >= 0; at--) {
            fetch_ahead(v, c.ahead, 1, &until_prefetch, 1);
            s = take(v, s, c.older, at * c.buffers.pitch);
        }
        store_summary(v, c.earlier, 0, s);
    }
    return false;
}

INLINE bool run_timed(variant v, const timed_panes *given) {
    const timed_panes t = *given;
    const window_buffers *b = &t.buffers;
    vec parameter[OWN_PARAMETER + 1];
    spread_parameters(parameter, b);
    vec unsound = {0};
    for (ptrdiff_t pane = 0, at = t.first; pane < t.panes; pane++) {
        ptrdiff_t cut = at, end = t.ends[pane];
        scan_suffixes(v, b, blank(v), b->inputs, cut, cut - t.starts[cut]);
        summary s = blank(v);
        for (ptrdiff_t taken = cut; at < end; at++) {
            while (taken < t.stops[at])
                s = take(v, s, b->inputs, taken++ * b->pitch);
            emit(v, b, parameter, at * b->pitch,
                 merged(v, load_summary(v, b->suffixes, cut - t.starts[at]), s), &unsound);
        }
    }
    return in_any_line(v, is_nan(unsound));
}

/* The last vector overlaps the one before, so that no lane is spare. */
INLINE ptrdiff_t first_line(variant v, const element_ring *r, ptrdiff_t vector) {
    return v.one_line ? vector : smaller(vector * LANES, r->lines - LANES);
}

INLINE summary take_from_ring(variant v, summary s, const element_ring *r, ptrdiff_t position,
                              ptrdiff_t vector) {
    return take(v, s, (planes){ring_row(r, position), r->lines}, first_line(v, r, vector));
}

INLINE bool run_live(variant v, const live_window *given) {
    const live_window w = *given;
    const window_buffers b = {.outputs = w.outputs, .is_careful = true, .parameters = w.parameters};
    ptrdiff_t vectors = v.one_line ? w.ring.lines : divide_up(w.ring.lines, LANES);
    for (ptrdiff_t k = 0, place = 0; k <= w.depth; k++) {
        for (ptrdiff_t i = 0; i < vectors; i++, place++) {
            summary s = blank(v);
            if (k)
                s = take_from_ring(v, load_summary(v, w.suffixes, place - vectors), &w.ring,
                                   w.cut - k, i);
            store_summary(v, w.suffixes, place, s);
        }
    }
    vec parameter[OWN_PARAMETER + 1], unsound = {0};
    spread_parameters(parameter, &b);
    for (ptrdiff_t i = 0; i < vectors; i++) {
        summary s = w.taken == w.cut ? blank(v) : load_summary(v, w.prefix, i);
        for (ptrdiff_t at = w.taken; at < w.stop; at++)
            s = take_from_ring(v, s, &w.ring, at, i);
        store_summary(v, w.prefix, i, s);
        s = merged(v, load_summary(v, w.suffixes, (w.cut - w.start) * vectors + i), s);
        emit(v, &b, parameter, first_line(v, &w.ring, i), s, &unsound);
    }
    return in_any_line(v, is_nan(unsound));
}

#define DEFINE_LOOPS(name, loop, pane)                                                             \
    static bool name##_##loop(const pane *b) {                                                     \
        return run_##loop((variant){&name##_rule, name##_words, .one_line = false}, b);            \
    }                                                                                              \
    DEFINE_LINE(bool, name##_##loop, pane,                                                         \
                run_##loop((variant){&name##_rule, name##_words, .one_line = true}, b))

/* Defines the window_kernels `name`. The rest are fields of its window_rule. */
#define DEFINE_WINDOW(name, summary_words, input_count, ...)                                       \
    _Static_assert(summary_words <= SUMMARY_WORDS, "the summary of " #name " is too large");       \
    enum { name##_words = summary_words };                                                         \
    static const window_rule name##_rule = {.inputs = input_count, __VA_ARGS__};                   \
    DEFINE_LOOPS(name, counted, counted_panes)                                                     \
    DEFINE_LOOPS(name, skim, counted_panes)                                                        \
    DEFINE_LOOPS(name, timed, timed_panes)                                                         \
    DEFINE_LOOPS(name, live, live_window)                                                          \
    static const window_kernels name = {{ENGINE_WINDOW, 0, &name.common, 0},                       \
                                        summary_words,                                             \
                                        input_count,                                               \
                                        {name##_counted, name##_skim, name##_timed, name##_live},  \
                                        {LINE_OF(name##_counted), LINE_OF(name##_skim),            \
                                         LINE_OF(name##_timed), LINE_OF(name##_live)}}
