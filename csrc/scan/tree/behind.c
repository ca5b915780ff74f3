#include "scan/tree/behind.h"

#include "base/control.h"
#include "scan/tree/finish.h"
#include "scan/tree/load.h"
#include "scan/tree/range.h"

enum {
    /* A backlog leaves out so many positions at each end of a tile, which may share a cache line
     * with the next. */
    EDGE = BACKLOG_BATCH,
    /* Writing and reading alternate after so many words of results, few enough that the CPU still
     * has the one under way when it starts the other. */
    PIECE = 256,
};

void link_init(chain_link *link, const tree_plan *plan, arena *a) {
    ptrdiff_t lines = plan->bundling.lines;
    worker_init(&link->reader, plan, a);
    worker_init(&link->writer, plan, a);
    link->kept_pitch = plan->keeps_tile ? padded(TILE * lines) : 0;
    link->kept = take_planes(a, plan->kernels->parts + plan->segmented,
                             plan->turn_tiles * link->kept_pitch, PLANE_SLACK);
    link->backlog.carries = take_planes(a, plan->kernels->parts, lines + BACKLOG_BATCH, 0);
    link->backlog.left = 0;
}

/* The local values at a position of a line. */
static planes kept_at(const worker *w, planes kept, ptrdiff_t at) {
    return planes_at(kept, (w->plan->job->position + at) % TILE * w->block.slice.lines);
}

static void finish_range(worker *w, planes kept, ptrdiff_t first, ptrdiff_t end, bool tame) {
    while (first < end) {
        first = aim_block(w, first, end);
        w->block.local = kept_at(w, kept, w->block.slice.first);
        finish_block(w, tame);
    }
}

/* Writes the two edges of a tame tile, and makes a backlog of the cache lines between them. */
static void start_backlog(backlog *b, worker *w, planes kept, const tile *t) {
    const view *out = &w->views[SLOT_OUT];
    ptrdiff_t lines = w->block.slice.lines, size = size_of(out->array.stored);
    finish_range(w, kept, t->first, t->first + EDGE, true);
    if (w->block.exclusive)
        results_of(w, kept_at(w, kept, t->end - EDGE - 1), w->frontier.last);
    finish_range(w, kept, t->end - EDGE, t->end, true);

    ptrdiff_t step = out->along->dims[0].stride[SLOT_OUT];
    /* It goes back to the start of the cache line in which the first edge ends. */
    char *place = out->array.data + (t->first + EDGE) * step + (step < 0) * size;
    ptrdiff_t back = (step > 0 ? (uintptr_t)place : -(uintptr_t)place) % CACHE_LINE;
    ptrdiff_t item = EDGE * lines - back / size;
    for (int p = 0; p < w->plan->kernels->parts; p++) {
        word *carries = plane(b->carries, p);
        for (ptrdiff_t i = 0; i < lines + BACKLOG_BATCH; i++)
            carries[i] = i < lines ? plane(w->frontier.carry, p)[i] : carries[i - lines];
    }
    *b = (backlog){
        .to = step > 0 ? place - back : place + back,
        .left = divide_up((TILE - EDGE) * lines - item, BACKLOG_BATCH),
        .local = planes_at(kept, item - w->block.exclusive * lines),
        .carries = b->carries,
        .line = item % lines,
        .lines = lines,
        .shift = BACKLOG_BATCH % lines,
        .narrows = size < size_of(widest_of(out->array.stored)),
        .reversed = step < 0,
        .segmented = w->block.segmented,
    };
}

/* Writes a tile, or as much as it must for the rest to be a backlog. */
static void write_tile(chain_link *link, planes kept, const tile *t) {
    worker *w = &link->writer;
    if (!t->is_kept || has_settled(w)) {
        scan_range(w, t->first, t->end);
        return;
    }
    start_tile(w);
    const operand *out = &w->views[SLOT_OUT].array;
    if (w->plan->has_backlog && t->is_tame && !w->frontier.troubled &&
        (uintptr_t)out->data % size_of(out->stored) == 0)
        start_backlog(&link->backlog, w, kept, t);
    else
        finish_range(w, kept, t->first, t->end, t->is_tame);
}

/* Moves a block, with its sources and its sink, past its first positions. */
static void advance_block(block *b, int parts, ptrdiff_t count) {
    ptrdiff_t item = !b->reads_floats ? sizeof(word) : parts * sizeof(float);
    for (int p = 0; p < (b->reads_floats ? 1 : parts); p++)
        b->source[p].data += count * (!b->slice.by_rows   ? b->source[p].stride
                                      : b->reads_reversed ? -item
                                                          : item);
    b->resets += count * b->slice.lines;
    b->sink.to.data += count * b->slice.lines;
    b->position += count;
}

/* Scans a block of `t` from `first`, and returns where it ends. A backlog is written in step, just
 * ahead of the new local values that take its place. */
static ptrdiff_t read_block(chain_link *link, planes kept, tile *t, ptrdiff_t first) {
    worker *w = &link->reader;
    const tree_kernels *k = w->plan->kernels;
    block *b = &w->block;
    backlog *owed = &link->backlog;
    aim_block(w, first, t->end);
    find_source(w);
    ptrdiff_t piece = b->slice.count;
    if (owed->left) {
        piece = larger(OCTET, (PIECE << owed->narrows) / b->slice.lines & -OCTET);
        lengthen_block(w, t->end);
    }
    b->sink = t->is_kept ? dense_sink(&b->slice, LOCAL_VALUES, kept_at(w, kept, first))
                         : dense_sink(&b->slice, TOTALS, b->local);
    ptrdiff_t end = first + b->slice.count;
    for (; first < end; first += piece) {
        b->slice.count = smaller(piece, end - first);
        if (owed->left)
            k->write_backlog(owed,
                             smaller(divide_up(slice_size(&b->slice), BACKLOG_BATCH), owed->left));
        t->is_tame &= k->scan_local(b, &w->frontier);
        advance_running(&w->frontier);
        advance_block(b, k->parts, b->slice.count);
    }
    b->resets = w->resets;
    return end;
}

void exchange_tiles(chain_link *link, ptrdiff_t index, const tile *old, tile *new) {
    worker *w = &link->writer;
    planes kept = planes_at(link->kept, index * link->kept_pitch);
    write_tile(link, kept, old);
    bool may_overflow = link->backlog.left && link->backlog.narrows;

    unsigned flagged = 0;
    new->is_kept = w->plan->keeps_tile && new->first < new->end;
    new->is_tame = true;
    for (ptrdiff_t at = new->first; at < new->end;) {
        at = read_block(link, kept, new, at);
        /* The next block's cast may clear the CPU's flags. */
        flagged |= may_overflow ? take_faults() : 0;
    }
    if (link->backlog.left)
        w->plan->kernels->write_backlog(&link->backlog, link->backlog.left);

    /* The flag may be the reader's, so the usual way must tell whether a result has overflowed. */
    if (may_overflow && (flagged | take_faults()) & FAULT_OVERFLOW) {
        copy_planes(w->frontier.last, w->frontier.carry, w->plan->kernels->parts,
                    w->block.slice.lines);
        scan_range(w, old->first, old->end);
    }
}
