#include "scan/tree/chain.h"

#include <stdlib.h>
#include <string.h>

#include "base/control.h"
#include "base/platform.h"
#include "parallel/parallel.h"
#include "parallel/turns.h"
#include "scan/tree/behind.h"
#include "scan/tree/range.h"

typedef struct {
    const tree_plan *plan;
    const fresh_pages *pages;
    ptrdiff_t turns; /* in each bundle */
    ticket_roll tickets;
    _Alignas(CACHE_LINE) atomic_ptrdiff_t turn;
    bool troubled;
    word baton[]; /* the planes of the last results, then their statuses */
} chain;

typedef struct {
    chain_link link;
    ticket_taker taker;
    ptrdiff_t bundle; /* the writer's */
    tile *tiles;      /* those of its latest turn that are yet to be written */
    planes totals;    /* of each of them, a tile after another */
} member;

static const tile no_tile;

static size_t lay_out(member *m, const tree_plan *plan, word *scratch) {
    arena a = {scratch, 0};
    link_init(&m->link, plan, &a);
    m->tiles = (tile *)take_bytes(&a, plan->turn_tiles * sizeof(tile));
    m->totals =
        take_planes(&a, plan->kernels->parts + 1, plan->turn_tiles * plan->bundling.lines, 0);
    return a.used * sizeof(word);
}

/* Not inlined, so that its member has left the stack before the job starts. */
static __attribute__((noinline)) size_t scratch_bytes(const tree_plan *plan) {
    member unused;
    return lay_out(&unused, plan, NULL);
}

static void copy_last(frontier *to, const frontier *from, const worker *w) {
    ptrdiff_t lines = w->block.slice.lines;
    copy_planes(to->last, from->last, w->plan->kernels->parts, lines);
    if ((to->troubled = from->troubled))
        memcpy(to->status, from->status, lines * sizeof(word));
}

static frontier baton_of(chain *ch) {
    planes last = {ch->baton, ch->plan->bundling.lines};
    return (frontier){last, .status = plane(last, ch->plan->kernels->parts),
                      .troubled = ch->troubled};
}

static planes total_of(const member *m, ptrdiff_t index) {
    return planes_at(m->totals, index * m->link.reader.block.slice.lines);
}

/* Where a tile starts in its line. A stream may resume inside the first. */
static ptrdiff_t start_of_tile(const tree_plan *plan, ptrdiff_t number) {
    return smaller(larger(number * TILE - plan->job->position % TILE, 0), plan->length);
}

/* Scans the tiles of a turn, while it writes what is left of the member's turn before. The first
 * tile of a line and the last are left out, since only they can be incomplete. */
static void read_turn(member *m, ptrdiff_t bundle, ptrdiff_t first_tile) {
    worker *reader = &m->link.reader;
    const tree_plan *plan = reader->plan;
    for (ptrdiff_t i = 0; i < plan->turn_tiles; i++) {
        tile new = {.first = start_of_tile(plan, first_tile + i),
                    .end = start_of_tile(plan, first_tile + i + 1)};
        bool skips = !new.first || new.end == plan->length ||
                     (m->link.writer.is_settled && m->bundle == bundle);
        reader->ends_turn = i == plan->turn_tiles - 1;
        exchange_tiles(&m->link, i, &m->tiles[i], skips ? &(tile){0} : &new);
        m->tiles[i] = new;
        copy_planes(total_of(m, i), reader->frontier.running,
                    plan->kernels->parts + plan->segmented, reader->block.slice.lines);
    }
}

/* Writes the member's tiles before `end` at once. */
static void write_tiles(member *m, ptrdiff_t end) {
    for (ptrdiff_t i = 0; i < end; i++) {
        exchange_tiles(&m->link, i, &m->tiles[i], &(tile){0});
        m->tiles[i] = no_tile;
    }
}

/* Returns a frontier that has the turn's last results. Tame tiles give them from their totals.
 * Where the plain loop applies, they are only known once the tile is written. */
static const frontier *look_past_turn(member *m) {
    worker *reader = &m->link.reader, *writer = &m->link.writer;
    for (ptrdiff_t i = 0, count = writer->plan->turn_tiles;;) {
        last_results(writer);
        if (has_settled(writer))
            return &writer->frontier;
        copy_last(&reader->frontier, &writer->frontier, reader);
        for (; i < count; i++) {
            if (m->tiles[i].first == m->tiles[i].end)
                continue;
            start_tile(reader);
            if (!m->tiles[i].is_tame || reader->frontier.troubled)
                break;
            results_of(reader, total_of(m, i), reader->frontier.last);
        }
        if (i == count)
            return &reader->frontier;
        write_tiles(m, ++i);
    }
}

static void take_turn(chain *ch, member *m, ptrdiff_t ticket) {
    const tree_plan *plan = ch->plan;
    worker *writer = &m->link.writer;
    ptrdiff_t bundle = ticket / ch->turns, first_tile = ticket % ch->turns * plan->turn_tiles;
    ptrdiff_t end = start_of_tile(plan, first_tile + plan->turn_tiles);
    if (bundle != m->bundle)
        enter_bundle(&m->link.reader, bundle);
    read_turn(m, bundle, first_tile);
    if (bundle != m->bundle)
        enter_bundle(writer, m->bundle = bundle);

    if (first_tile == 0)
        write_tiles(m, 1);
    wait_for_turn(&m->taker, &ch->turn, ticket);
    frontier baton = baton_of(ch);
    if (first_tile) {
        copy_last(&writer->frontier, &baton, writer);
        writer->last_is_stale = false;
    }
    if (end < plan->length)
        copy_last(&baton, look_past_turn(m), writer);
    ch->troubled = baton.troubled;
    atomic_store_explicit(&ch->turn, ticket + 1, memory_order_release);

    if (end < plan->length) {
        /* It holds no ticket now, so the others need not wait while it clears a page. */
        claim_pages_ahead(ch->pages, &writer->views[SLOT_OUT], end);
        return;
    }
    write_tiles(m, plan->turn_tiles);
    leave_bundle(writer);
}

static unsigned chain_task(void *argument, char *scratch) {
    chain *ch = argument;
    const tree_plan *plan = ch->plan;
    member m;
    lay_out(&m, plan, (word *)scratch);
    memset(m.tiles, 0, plan->turn_tiles * sizeof(tile));
    enter_bundle(&m.link.reader, m.bundle = 0);
    enter_bundle(&m.link.writer, m.bundle);
    claim_pages_ahead(ch->pages, &m.link.writer.views[SLOT_OUT], 0);
    m.taker = join_roll(&ch->tickets);
    for (ptrdiff_t ticket; (ticket = take_ticket(&m.taker)) < ch->turns * plan->bundles;)
        take_turn(ch, &m, ticket);
    write_tiles(&m, plan->turn_tiles);
    fence_non_temporal();
    return m.link.reader.faults | m.link.writer.faults;
}

int run_chained(const tree_plan *plan, const fresh_pages *pages) {
    size_t baton = (1 + MAX_PARTS) * plan->bundling.lines * sizeof(word);
    chain *ch = allocate_aligned(sizeof *ch + baton);
    if (!ch)
        return OUT_OF_MEMORY;
    ptrdiff_t span = plan->job->position % TILE + plan->length;
    *ch = (chain){plan, pages, .turns = divide_up(span, plan->turn_tiles * TILE)};
    size_t scratch = scratch_bytes(plan);
    if (plan->job->report)
        add_fact(plan->job->report, "scratch_bytes", scratch);
    int faults = run_team(plan->team, chain_task, ch, scratch);
    free_aligned(ch);
    return faults;
}
