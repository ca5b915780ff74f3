#include "scan/window/memo.h"

#include <stdlib.h>

#include "base/control.h"
#include "parallel/pages.h"
#include "parallel/parallel.h"
#include "scan/window/holistic_kernels.h"

typedef struct memo {
    ptrdiff_t room;             /* in words */
    ptrdiff_t first, cut, stop; /* of the positions that it covers */
    int lanes;                  /* of the instruction set that laid it out */
    bool has_overflowed;
    uint32_t capacity; /* of each tree */
    word words[];
} memo;

ptrdiff_t memo_bytes(const memo *m) { return m ? sizeof *m + m->room * sizeof(word) : 0; }

/* Starts a memo that has `words` in all, and covers nothing from `cut` on. */
static bool renew(memo **place, ptrdiff_t words, ptrdiff_t first, ptrdiff_t cut) {
    ptrdiff_t room = *place ? (*place)->room : 0;
    if (room < words || room > 2 * words + 64) {
        size_t bytes = sizeof(memo) + (room = words) * sizeof(word);
        free(*place);
        if (!(*place = malloc(bytes)))
            return false;
        prefer_huge_pages((char *)*place, bytes);
    }
    **place = (memo){room, first, cut, cut, isa.lanes, false, 0};
    return true;
}

static int show_summaries(const track *t, memo **place, const window_shape *shape, live_window *w) {
    ptrdiff_t lines = t->ring.lines;
    bool has_lanes = lines >= isa.lanes;
    ptrdiff_t words = shape->kernels->words * (has_lanes ? round_up(lines, isa.lanes) : lines);
    memo *m = *place;
    if (!m || m->cut != w->cut || m->first > w->start || m->lanes != isa.lanes) {
        w->depth = w->cut - t->first;
        if (!renew(place, (2 + w->depth) * words, t->first, w->cut))
            return OUT_OF_MEMORY;
        m = *place;
    }
    w->prefix = m->words, w->suffixes = m->words + words;
    w->taken = m->stop <= w->stop ? m->stop : w->cut;
    m->stop = w->stop;
    bool is_unsound = (has_lanes ? shape->kernels->lanes : shape->kernels->line).live(w);
    /* An overflow is a fault only once a result shows it. */
    m->has_overflowed |= (take_faults() & FAULT_OVERFLOW) != 0;
    return is_unsound && m->has_overflowed ? FAULT_OVERFLOW : 0;
}

INLINE order_tree *tree_in(memo *m, ptrdiff_t line) {
    return (order_tree *)(m->words + line * order_tree_words(m->capacity));
}

/* Starts the trees afresh if they are too small or too large, or share nothing with the window. */
static bool prepare_trees(const track *t, memo **place, const live_window *w) {
    ptrdiff_t needed = t->end - t->first + 1, capacity = *place ? (*place)->capacity : 0;
    bool fits = needed <= capacity && capacity <= 4 * needed + 16;
    if (fits && w->start < (*place)->stop && (*place)->first < w->stop)
        return true;
    capacity = fits ? capacity : needed + needed / 2;
    if (capacity >= UINT32_MAX ||
        !renew(place, order_tree_words(capacity) * t->ring.lines, w->start, w->start))
        return false;
    (*place)->capacity = capacity;
    for (ptrdiff_t line = 0; line < t->ring.lines; line++)
        clear_tree(tree_in(*place, line), capacity);
    return true;
}

static void add_range(order_tree *tree, const window_shape *shape, const live_line *w,
                      ptrdiff_t first, ptrdiff_t end) {
    ordering order = ((const holistic_kernels *)shape->kernels)->order;
    for (ptrdiff_t at = first; at < end; at++) {
        const word *element = ring_row(w->ring, at) + w->line;
        add_to_tree(tree, at, order_key(*element, domain_of(shape->type), order),
                    isnan(element[(shape->kernels->inputs - 1) * w->ring->lines]));
    }
}

/* A peek may have moved either end further than a push then needs. */
static const order_tree *move_tree(memo *m, const window_shape *shape, const live_line *w) {
    order_tree *tree = tree_in(m, w->line);
    for (ptrdiff_t at = m->first; at < w->start; at++)
        remove_from_tree(tree, at);
    for (ptrdiff_t at = w->stop; at < m->stop; at++)
        remove_from_tree(tree, at);
    add_range(tree, shape, w, w->start, m->first);
    add_range(tree, shape, w, m->stop, w->stop);
    return tree;
}

static int show_holistic(const track *t, memo **place, const window_shape *shape, live_window *w) {
    const holistic_kernels *kernels = (const holistic_kernels *)shape->kernels;
    if (kernels->order && !prepare_trees(t, place, w))
        return OUT_OF_MEMORY;
    live_line one = {&t->ring, 0, w->start, w->stop, shape->ends_in_gap, NULL, w->parameters};
    bool is_unsound = false;
    for (; one.line < t->ring.lines; one.line++) {
        if (kernels->order)
            one.tree = move_tree(*place, shape, &one);
        word result = w->outputs.data[one.line] = kernels->live(&one);
        is_unsound |= take_faults() & FAULT_OVERFLOW && !isfinite(result);
    }
    if (kernels->order)
        (*place)->first = w->start, (*place)->stop = w->stop;
    if (is_integer(shape->result))
        as_whole_places(w->outputs, t->ring.lines);
    return is_unsound ? FAULT_OVERFLOW : 0;
}

int show_window(const track *t, memo **place, const window_shape *shape, int64_t ordinal,
                planes outputs) {
    live_window w = {t->ring,
                     t->first,
                     t->cut,
                     t->end,
                     .depth = -1,
                     .outputs = outputs,
                     .parameters = shape->parameters};
    if (shape->by_time) {
        w.cut = ordinal > t->last_in_pane ? t->end : t->cut;
        w.start = find_start(t, &shape->ruler, ordinal, w.cut);
        w.stop = shape->ruler.exclusive && ordinal == t->latest ? t->tied : t->end;
        take_faults(); /* those of huge times */
    }
    return (is_holistic(shape->kernels) ? show_holistic : show_summaries)(t, place, shape, &w);
}
