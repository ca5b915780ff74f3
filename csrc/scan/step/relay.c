#include "scan/step/relay.h"

#include <stdlib.h>

#include "parallel/parallel.h"
#include "parallel/turns.h"
#include "scan/step/block.h"
#include "scan/step/strips.h"

typedef struct {
    atomic_ptrdiff_t turn; /* the tile that may have the state */
    atomic_bool remembers; /* the line did not forget in the latest tile, so do not speculate */
    bool troubled;
    word state[MAX_WORDS + 1];
} baton;

typedef struct {
    const step_plan *plan;
    const fresh_pages *pages;
    ptrdiff_t lead, tiles; /* a line's first tile is shorter than the others by `lead` */
    baton *batons;         /* one for each line */
    ticket_roll tickets;
} relay;

typedef struct {
    worker line;
    strips strips;
    ticket_taker taker;
    /* If `out` is also an input, a tile's results wait here until no rerun can need the input. */
    char *held;
    space held_line;
    dimension held_room;
} runner;

static size_t lay_out(runner *r, const step_plan *plan, word *scratch) {
    arena a = {scratch, 0};
    step_worker_init(&r->line, plan, &plan->bundling, plan->count, &a);
    strips_init(&r->strips, plan, &a);
    r->held = NULL;
    if (plan->may_forget && is_in_place(&plan->job->set))
        r->held = take_bytes(&a, plan->tile * size_of(plan->job->set.arrays[SLOT_OUT].stored));
    return a.used * sizeof(word);
}

/* Not inlined, so that its runner has left the stack before the job starts. */
static __attribute__((noinline)) size_t scratch_bytes(const step_plan *plan) {
    runner unused;
    return lay_out(&unused, plan, NULL);
}

static void hold_results(runner *r, ptrdiff_t first) {
    view *out = &r->line.views[SLOT_OUT];
    int size = size_of(out->array.stored);
    r->held_line = space_of_line(&r->held_room, r->line.plan->length, SLOT_OUT, size);
    out->along = &r->held_line;
    out->array.data = r->held - first * size;
    out->array.swapped = false;
}

static void take_baton(baton *b, runner *r, ptrdiff_t tile) {
    worker *line = &r->line;
    if (tile == 0) {
        start_states(line);
        return;
    }
    wait_for_turn(&r->taker, &b->turn, tile);
    line->troubled = b->troubled;
    for (int k = 0; k <= line->plan->traits->words; k++)
        *plane(line->states, k) = b->state[k];
}

static void pass_baton(baton *b, const worker *line, ptrdiff_t tile) {
    b->troubled = line->troubled;
    for (int k = 0; k <= line->plan->traits->words; k++)
        b->state[k] = *plane(line->states, k);
    atomic_store_explicit(&b->turn, tile + 1, memory_order_release);
}

static void run_tile(runner *r, baton *b, ptrdiff_t tile, ptrdiff_t first, ptrdiff_t end) {
    const step_plan *plan = r->line.plan;
    bool may_speculate = plan->may_forget && end - first >= MIN_SPECULATED;
    bool speculates = may_speculate && tile > 0 && !b->remembers;
    if (speculates)
        speculate_strips(&r->strips, &r->line, first, end);
    take_baton(b, r, tile);

    if (may_speculate && !speculates) {
        speculates = probe_line(&r->strips, &r->line, &first, end);
        b->remembers = !speculates;
        if (speculates)
            speculate_strips(&r->strips, &r->line, first, end);
    }
    bool skims = !speculates && plan->traits->has_costly_result;
    if (speculates) {
        ptrdiff_t stood = rerun_strips(&r->strips, &r->line);
        b->remembers = 2 * stood < end - first;
        r->line.usage.speculated += stood;
    } else if (skims) {
        skim_strips(&r->strips, &r->line, first, end);
    }
    step_range(&r->line, speculates || skims ? end_of_strips(&r->strips) : first, end);
    pass_baton(b, &r->line, tile);
    if (skims || (speculates && plan->traits->has_opaque_result))
        finish_strips(&r->strips, &r->line);
}

static unsigned relay_task(void *argument, char *scratch) {
    relay *job = argument;
    const step_plan *plan = job->plan;
    runner r;
    lay_out(&r, plan, (word *)scratch);
    r.taker = join_roll(&job->tickets);
    r.line.slice.lines = 1;
    blank_states(&r.line);
    for (ptrdiff_t ticket; (ticket = take_ticket(&r.taker)) < job->tiles * plan->bundles;) {
        ptrdiff_t line = ticket % plan->bundles, tile = ticket / plan->bundles;
        ptrdiff_t first = larger(tile * plan->tile - job->lead, 0),
                  end = smaller((tile + 1) * plan->tile - job->lead, plan->length);
        view_lines(&r.line, line);
        if (plan->traits->is_opaque && plan->bundles > 1)
            blank_states(&r.line); /* or the guess could be another line's state */
        view out = r.line.views[SLOT_OUT];
        claim_pages(job->pages, &out, first, end);
        if (r.held)
            hold_results(&r, first);
        run_tile(&r, &job->batons[line], tile, first, end);
        if (r.held)
            write_items(&out, &(slice){first, end - first, 1, true}, r.held, false);
        if (end == plan->length)
            end_states(&r.line);
    }
    report_usage(&r.line);
    report_usage(&r.strips.lanes);
    return r.line.faults;
}

/* Returns the lead that aligns tiles with the huge pages of a new result, so that a thread writes
 * the page that it has just cleared. */
static ptrdiff_t find_lead(const step_plan *plan) {
    const line_set *set = &plan->job->set;
    ptrdiff_t step = set->along.dims[0].stride[SLOT_OUT];
    uintptr_t start = (uintptr_t)set->arrays[SLOT_OUT].data;
    if (!plan->job->new_result || plan->tile * llabs(step) != HUGE_PAGE)
        return 0;
    return (step > 0 ? start : ~start) % HUGE_PAGE / llabs(step);
}

int run_relay(const step_plan *plan, const fresh_pages *pages) {
    relay job = {plan, pages, find_lead(plan), .batons = calloc(plan->bundles, sizeof(baton))};
    if (!job.batons)
        return OUT_OF_MEMORY;
    /* If the first tile is too short to probe the line, the second must probe before it
     * speculates. */
    for (ptrdiff_t line = 0; line < plan->bundles; line++)
        job.batons[line].remembers = plan->tile - job.lead < MIN_SPECULATED;
    job.tiles = divide_up(job.lead + plan->length, plan->tile);
    int faults = run_team(smaller(plan->team, job.tiles * plan->bundles), relay_task, &job,
                          scratch_bytes(plan));
    free(job.batons);
    return faults;
}
