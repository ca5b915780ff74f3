/* No result depends on another, so threads take any tiles of any bundles. */
#include "scan/lag/lag.h"

#include <stdlib.h>
#include <string.h>

#include "base/control.h"
#include "base/move.h"
#include "parallel/pages.h"
#include "parallel/parallel.h"
#include "scan/lag/links.h"
#include "scan/segments.h"

enum { BLOCK_ELEMENTS = 1024, WIDEST_BUNDLE = 4096, TILE_ELEMENTS = 1 << 16 };
/* A tile first reads the resets of `periods` rows, which must be a small part of its work. */
enum { TILE_PERIODS = 4 };

typedef struct {
    const scan_job *job;
    ptrdiff_t periods, first, length;
    bool is_grouped, has_own_segments, non_temporal;
    bundling bundling;
    ptrdiff_t count, tile; /* positions in a block, and in a tile */
    ptrdiff_t bundles, tiles;
    int team;
    ptrdiff_t *links; /* those of groups, if all the lines share them */
    work_queue tasks;
} lag_plan;

typedef struct {
    const lag_plan *plan;
    pair_buffers io;
    view views[SLOT_X + 1];
    ptrdiff_t lines;
    ptrdiff_t *links;
    waiting_list *lists;
    ptrdiff_t *reaches; /* for each line, the first position that its latest reset leaves paired */
} lag_worker;

static size_t lay_out(lag_worker *w, const lag_plan *plan, bool makes_links, char *scratch) {
    arena a = {(word *)scratch, 0};
    w->plan = plan;
    pair_buffers_init(&w->io, plan->job, plan->count * plan->bundling.lines, &a);
    w->io.non_temporal = plan->non_temporal;
    w->reaches = (ptrdiff_t *)take_bytes(&a, plan->bundling.lines * sizeof *w->reaches);
    w->lists =
        (waiting_list *)take_bytes(&a, makes_links ? plan->job->groups * sizeof *w->lists : 0);
    w->links = plan->links;
    if (plan->is_grouped && plan->has_own_segments)
        w->links = (ptrdiff_t *)take_bytes(&a, plan->length * sizeof *w->links);
    return a.used * sizeof(word);
}

INLINE slice slice_at(const lag_worker *w, ptrdiff_t first, ptrdiff_t end) {
    const lag_plan *plan = w->plan;
    return (slice){first, smaller(plan->count, end - first), w->lines, plan->bundling.by_rows};
}

/* Gives each line of a slice the flags of its positions. Returns NULL if none is set. */
static const char *spread_flags(lag_worker *w, const slice *s, const char *flags) {
    if (!memchr(flags, 1, s->count))
        return NULL;
    ptrdiff_t items = stretch_items(s);
    if (s->lines > 1)
        move()->copy(w->io.vacant, (pace){items, 1}, flags, (pace){!s->by_rows, s->by_rows},
                     slice_size(s) / items, items, 1);
    return s->lines > 1 ? w->io.vacant : flags;
}

/* Of the pairs whose later rows are in a slice, flags those that a reset cuts. Slices must come in
 * order. */
static const char *find_cuts(lag_worker *w, const slice *s) {
    pair_buffers *io = &w->io;
    slice own = {s->first, s->count, w->plan->has_own_segments ? s->lines : 1, s->by_rows};
    ptrdiff_t distance = llabs(w->plan->periods), step = position_step(&own);
    read_resets(io->job, w->views, &own, io->resets, io->spare, io->staging);
    for (ptrdiff_t line = 0; line < own.lines; line++) {
        char *flag = io->resets + line * line_step(&own);
        ptrdiff_t reach = w->reaches[line];
        for (ptrdiff_t at = own.first, end = at + own.count; at < end; at++, flag += step) {
            reach = larger(reach, (at + distance) & -(ptrdiff_t)(*flag != 0));
            *flag = at < reach;
        }
        w->reaches[line] = reach;
    }
    return w->plan->has_own_segments ? io->resets : spread_flags(w, s, io->resets);
}

static unsigned finish(lag_worker *w, const slice *s, pairs p) {
    pair_buffers *io = &w->io;
    if (io->reads_elements) {
        p.elements = items_of(&w->views[SLOT_X], s, io->elements);
        if (has_array(io->job, SLOT_MASK))
            p.masked = items_of(&w->views[SLOT_MASK], s, io->masked);
    }
    return write_pairs(io, p, w->views, s);
}

/* For positions whose partners would lie outside the line. */
static unsigned take_vacant(lag_worker *w, ptrdiff_t first, ptrdiff_t end) {
    unsigned faults = 0;
    for (slice s; first < end; first += s.count) {
        s = slice_at(w, first, end);
        memset(w->io.vacant, 1, slice_size(&s));
        faults |= finish(w, &s, (pairs){.partners = w->io.partners, .vacant = w->io.vacant});
    }
    return faults;
}

static unsigned take_paired(lag_worker *w, ptrdiff_t first, ptrdiff_t end) {
    pair_buffers *io = &w->io;
    ptrdiff_t periods = w->plan->periods, ahead = larger(-periods, 0);
    bool has_cuts = is_segmented(io->job) && periods && first < end;
    unsigned faults = 0;
    slice s;
    if (has_cuts) {
        memset(w->reaches, 0, w->lines * sizeof *w->reaches);
        for (ptrdiff_t at = first + ahead - llabs(periods) + 1; at < first + ahead; at += s.count)
            s = slice_at(w, at, first + ahead), find_cuts(w, &s);
    }
    for (; first < end; first += s.count) {
        s = slice_at(w, first, end);
        slice partners = s, later = s;
        partners.first -= periods, later.first += ahead;
        pairs p = {.partners = items_of(&w->views[SLOT_X], &partners, io->partners),
                   .vacant = has_cuts ? find_cuts(w, &later) : NULL};
        if (has_array(io->job, SLOT_MASK))
            p.masked_partners = items_of(&w->views[SLOT_MASK], &partners, io->masked_partners);
        faults |= finish(w, &s, p);
    }
    return faults;
}

static unsigned take_ungrouped(lag_worker *w, ptrdiff_t first, ptrdiff_t end) {
    ptrdiff_t periods = w->plan->periods;
    ptrdiff_t from = smaller(larger(first, periods), end);
    ptrdiff_t to = larger(smaller(end, w->plan->length + periods), from);
    return take_vacant(w, first, from) | take_paired(w, from, to) | take_vacant(w, to, end);
}

static unsigned take_grouped(lag_worker *w, ptrdiff_t first, ptrdiff_t end) {
    pair_buffers *io = &w->io;
    unsigned faults = 0;
    if (w->plan->has_own_segments)
        link_groups(io, w->views, w->plan->count, w->lists, w->links);
    for (slice s; first < end; first += s.count) {
        s = slice_at(w, first, end);
        char *restrict is_vacant = io->resets;
        const ptrdiff_t *links = w->links + first;
        for (ptrdiff_t at = 0, count = s.count; at < count; at++)
            is_vacant[at] = links[at] == first + at;
        pairs p = {.partners = io->partners, .vacant = spread_flags(w, &s, is_vacant)};
        gather_linked(&w->views[SLOT_X], &s, w->links, io->partners);
        if (has_array(io->job, SLOT_MASK)) {
            gather_linked(&w->views[SLOT_MASK], &s, w->links, io->masked_partners);
            p.masked_partners = io->masked_partners;
        }
        faults |= finish(w, &s, p);
    }
    return faults;
}

static unsigned lag_task(void *argument, char *scratch) {
    lag_plan *plan = argument;
    lag_worker w;
    lay_out(&w, plan, plan->is_grouped && !plan->links, scratch);
    unsigned faults = 0;
    for (work_share share = {0}; queue_next(&plan->tasks, &share);) {
        /* In the order of memory. */
        bool by_rows = plan->bundling.by_rows;
        ptrdiff_t bundle = by_rows ? share.index / plan->tiles : share.index % plan->bundles;
        ptrdiff_t tile = by_rows ? share.index % plan->tiles : share.index / plan->bundles;
        ptrdiff_t first = plan->first + tile * plan->tile;
        w.lines = view_bundle(&plan->job->set, &plan->bundling, bundle, w.views);
        faults |= (plan->is_grouped ? take_grouped : take_ungrouped)(
            &w, first, smaller(first + plan->tile, plan->length));
    }
    if (plan->non_temporal)
        fence_non_temporal();
    return faults;
}

static unsigned link_task(void *argument, char *scratch) {
    const lag_plan *plan = argument;
    lag_worker w;
    lay_out(&w, plan, true, scratch);
    view_line(&plan->job->set, 0, w.views);
    link_groups(&w.io, w.views, plan->count * plan->bundling.lines, w.lists, w.links);
    return 0;
}

static void plan_lags(lag_plan *plan, const scan_job *job, ptrdiff_t first) {
    const line_set *set = &job->set;
    plan->job = job, plan->first = first, plan->length = space_size(&set->along);
    plan->periods = periods_of(job->parameters);
    plan->is_grouped = job->codes && plan->periods;
    plan->has_own_segments = has_own_segments(job);
    plan->non_temporal = should_bypass_cache(job, true);
    plan->links = NULL;
    bool goes_by_line = plan->is_grouped && plan->has_own_segments;
    plan->bundling =
        goes_by_line ? (bundling){true, set->across.rank - 1, 1}
                     : balance_bundling(set, &(block_limits){BLOCK_ELEMENTS, 0, WIDEST_BUNDLE}, 1);
    ptrdiff_t lines = plan->bundling.lines, rest = plan->length - first;
    plan->count = smaller(larger(BLOCK_ELEMENTS / lines, 1), rest);
    plan->tile = goes_by_line ? rest : round_up(divide_up(TILE_ELEMENTS, lines), plan->count);
    if (is_segmented(job) && !plan->is_grouped)
        plan->tile = larger(plan->tile, TILE_PERIODS * smaller(llabs(plan->periods), rest));
    plan->tiles = divide_up(rest, plan->tile);
    plan->bundles = count_bundles(set, &plan->bundling);
    plan->team = smaller(team_for(count_elements(set)), plan->tiles * plan->bundles);
    queue_init(&plan->tasks, plan->tiles * plan->bundles, plan->team);
    if (job->report) {
        REPORT(job->report, plan->bundling, by_rows);
        REPORT(job->report, *plan, tiles);
        REPORT(job->report, *plan, team);
        REPORT(job->report, *plan, non_temporal);
    }
}

int run_lags_from(const scan_job *job, ptrdiff_t first) {
    lag_plan plan;
    lag_worker sizing;
    plan_lags(&plan, job, first);
    int faults = 0;
    if (plan.is_grouped && !plan.has_own_segments) {
        if (!(plan.links = malloc(plan.length * sizeof *plan.links)))
            return OUT_OF_MEMORY;
        prefer_huge_pages((char *)plan.links, plan.length * sizeof *plan.links);
        faults = run_team(1, link_task, &plan, lay_out(&sizing, &plan, true, NULL));
    }
    if (!faults)
        faults = run_team(plan.team, lag_task, &plan,
                          lay_out(&sizing, &plan, plan.is_grouped && !plan.links, NULL));
    free(plan.links);
    return faults;
}

static int run_lags(const scan_job *job) { return run_lags_from(job, 0); }

const scan_engine lag_engine = {"lag", run_lags, .keeps_resets = false};
