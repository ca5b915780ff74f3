#include "scan/tree/chain.h"

#include <stdlib.h>
#include <string.h>

#include "base/control.h"
#include "parallel/parallel.h"
#include "parallel/turns.h"
#include "scan/tree/finish.h"
#include "scan/tree/range.h"

typedef struct {
    const tree_plan *plan;
    ptrdiff_t tiles; /* in each bundle */
    ticket_roll tickets;
    _Alignas(CACHE_LINE) atomic_ptrdiff_t turn;
    bool troubled;
    word baton[]; /* the statuses, then the planes of the last results */
} chain;

static void pass_baton(chain *ch, const worker *w, planes last, ptrdiff_t ticket) {
    ptrdiff_t lines = w->block.slice.lines;
    if ((ch->troubled = w->frontier.troubled))
        memcpy(ch->baton, w->frontier.status, lines * sizeof(word));
    for (int p = 0; p < ch->plan->kernels->parts; p++)
        memcpy(ch->baton + (p + 1) * lines, plane(last, p), lines * sizeof(word));
    atomic_store_explicit(&ch->turn, ticket + 1, memory_order_release);
}

static void take_baton(chain *ch, ticket_taker *me, worker *w, ptrdiff_t ticket) {
    ptrdiff_t lines = w->block.slice.lines;
    wait_for_turn(me, &ch->turn, ticket);
    w->last_is_stale = false;
    if ((w->frontier.troubled = ch->troubled))
        memcpy(w->frontier.status, ch->baton, lines * sizeof(word));
    for (int p = 0; p < ch->plan->kernels->parts; p++)
        memcpy(plane(w->frontier.last, p), ch->baton + (p + 1) * lines, lines * sizeof(word));
}

static ptrdiff_t aim_in_tile(worker *w, ptrdiff_t first, ptrdiff_t end) {
    ptrdiff_t next = aim_block(w, first, end);
    if (w->plan->keeps_tile)
        w->block.local = planes_at(w->local, w->block.position % TILE * w->block.slice.lines);
    return next;
}

/* Returns the thread's next ticket. */
static ptrdiff_t scan_later_tile(chain *ch, ticket_taker *me, worker *w, ptrdiff_t ticket,
                                 ptrdiff_t first, ptrdiff_t end) {
    bool tame = true;
    for (ptrdiff_t at = first; at < end && !w->is_settled;) {
        at = aim_in_tile(w, at, end);
        tame &= scan_block(w, ch->plan->keeps_tile ? LOCAL_VALUES : TOTALS);
    }
    take_baton(ch, me, w, ticket);
    start_tile(w);
    /* The carry is passed on before the results are written, unless the plain loop must work it
     * out. */
    bool settled = has_settled(w), passes_early = settled || (tame && !w->frontier.troubled);
    if (settled) {
        pass_baton(ch, w, w->frontier.last, ticket);
    } else if (passes_early) {
        results_of(w, w->frontier.running, w->y);
        pass_baton(ch, w, w->y, ticket);
    }
    /* After non_temporal stores, an atomic operation would wait for them to drain. */
    ptrdiff_t next = passes_early ? take_ticket(me) : 0;
    if (ch->plan->keeps_tile && !settled) {
        for (ptrdiff_t at = first; at < end;) {
            at = aim_in_tile(w, at, end);
            finish_block(w, tame);
        }
    } else {
        scan_range(w, first, end);
    }
    if (passes_early)
        return next;
    pass_baton(ch, w, last_results(w), ticket);
    return take_ticket(me);
}

static unsigned chain_task(void *argument, char *scratch) {
    chain *ch = argument;
    const tree_plan *plan = ch->plan;
    worker w;
    worker_init(&w, plan, scratch);
    ticket_taker me = join_roll(&ch->tickets);
    for (ptrdiff_t ticket = take_ticket(&me), bundle = -1; ticket < ch->tiles * plan->bundles;) {
        ptrdiff_t tile = ticket % ch->tiles;
        ptrdiff_t first = tile * TILE - plan->job->position % TILE,
                  end = smaller(first + TILE, plan->length);
        if (bundle != ticket / ch->tiles)
            enter_bundle(&w, bundle = ticket / ch->tiles);
        if (tile == 0) {
            scan_range(&w, 0, end);
            wait_for_turn(&me, &ch->turn, ticket);
            pass_baton(ch, &w, last_results(&w), ticket);
            ticket = take_ticket(&me);
        } else {
            ticket = scan_later_tile(ch, &me, &w, ticket, first, end);
        }
        if (end == plan->length)
            leave_bundle(&w);
    }
    fence_non_temporal();
    return w.faults;
}

int run_chained(const tree_plan *plan) {
    size_t baton = (1 + MAX_PARTS) * plan->bundling.lines * sizeof(word);
    /* macOS has aligned_alloc only from 10.15. */
    void *memory;
    if (posix_memalign(&memory, CACHE_LINE, sizeof(chain) + baton))
        return OUT_OF_MEMORY;
    chain *ch = memory;
    *ch =
        (chain){.plan = plan, .tiles = divide_up(plan->job->position % TILE + plan->length, TILE)};
    int faults = run_team(plan->team, chain_task, ch, worker_scratch_bytes(plan));
    free(ch);
    return faults;
}
