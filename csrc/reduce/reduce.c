/* Each line is cut into tiles, whose totals are folded in turn. The cuts depend on the shape and
 * the strides alone.
 *
 * If no step of the fold has left the range, its infinities, zeros and NaNs came from the elements,
 * and stand. Otherwise the plain loop does such lines again, and decides on them and on faults. The
 * CPU's flags speak for a whole bundle, so the loop must not change a total that would have stood.
 */
#include "reduce/reduce.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "array/passes.h"
#include "base/control.h"
#include "parallel/parallel.h"
#include "reduce/kernels.h"

enum { BLOCK = 2048, MIN_TILE = 2 * BLOCK, MAX_TILES = 4096, MIN_ROW = 4 };

typedef struct {
    const reduce_job *job;
    const fold_kernels *kernels;
    bundling bundling;
    ptrdiff_t length, count; /* positions in a line, and in a block */
    ptrdiff_t tile, tiles;
    bool prefetches;
    planes tile_totals; /* by bundle, tile and line, if a line has several tiles */
    atomic_uint doubts; /* of all the tiles */
    work_queue queue;
} reduction;

typedef struct {
    reduction *r;
    view views[SLOTS];
    fold_block block;
    planes x;
    planes folded; /* the totals, while the plain loop has their place */
    char *staging;
    unsigned doubts; /* the faults of the fold, which may be none of the plain loop */
    unsigned faults;
} folder;

static ptrdiff_t block_pitch(const reduction *r) {
    return round_up(r->bundling.lines * r->count, FOLD_WIDTH) + FOLD_WIDTH;
}
static ptrdiff_t line_pitch(const reduction *r) {
    return round_up(r->bundling.lines + 1, PLANE_SLACK);
}

/* Two planes of elements, two of staging, four of totals and one of flags. */
static size_t scratch_bytes(const reduction *r) {
    return (4 * block_pitch(r) + 5 * line_pitch(r)) * sizeof(word);
}

static void folder_init(folder *f, reduction *r, char *scratch) {
    f->r = r;
    f->faults = 0;
    f->x = (planes){(word *)scratch, block_pitch(r)};
    f->staging = (char *)plane(f->x, 2);
    f->block.totals = (planes){plane(f->x, 4), line_pitch(r)};
    f->folded = planes_from(f->block.totals, 2);
    f->block.redo = plane(f->folded, 2);
    f->block.identity = r->job->op->identity(r->job->type);
    f->block.window.by_rows = r->bundling.by_rows;
}

static void enter(folder *f, ptrdiff_t bundle) {
    f->block.window.lines = view_bundle(&f->r->job->set, &f->r->bundling, bundle, f->views);
}

static void clear_totals(folder *f) {
    f->doubts = 0;
    for (int p = 0; p < f->r->kernels->parts; p++)
        passes()->fill(plane(f->block.totals, p), p ? 0 : f->block.identity, f->block.totals.pitch);
}

static void use_planes(fold_block *b, planes x) {
    b->reads_floats = false;
    for (int p = 0; p < MAX_PARTS; p++)
        b->source[p] = dense_source(&b->window, plane(x, p), sizeof(word));
}

static void load_planes(folder *f) {
    f->faults |= read_cast_window(&f->views[SLOT_X], &f->block.window, f->x, f->staging);
    use_planes(&f->block, f->x);
}

static void find_source(folder *f) {
    fold_block *b = &f->block;
    const view *x = &f->views[SLOT_X];
    b->ahead =
        f->r->prefetches ? prefetcher_for_next(x, &b->window, b->window.count) : (prefetcher){0};
    b->reads_floats = fits_floats(&x->array) && f->r->kernels->reads_floats;
    ptrdiff_t unit = kernel_unit(&b->window, isa.lanes);
    if (b->reads_floats)
        b->source[0] = float_source(x, &b->window, unit, (char *)f->x.data, f->staging);
    else
        b->source[0] = is_wide(&x->array) ? source_in_place(x, &b->window, unit) : (source){0};
    if (!b->source[0].data)
        load_planes(f);
}

static void aim(folder *f, ptrdiff_t first, ptrdiff_t end) {
    f->block.window.first = first;
    f->block.window.count = smaller(f->r->count, end - first);
}

static void add_block(folder *f) {
    take_faults();
    bool has_lost = f->r->kernels->fold(&f->block);
    f->doubts |= take_faults() | (has_lost ? FAULT_UNDERFLOW : 0);
}

/* Whether the flagged lines, or all of them, are NaN in every part. */
static bool is_settled(const folder *f, const word *flags) {
    for (int p = 0; p < f->r->kernels->parts; p++)
        for (ptrdiff_t line = 0; line < f->block.window.lines; line++)
            if ((!flags || bits_of(flags[line])) && !isnan(plane(f->block.totals, p)[line]))
                return false;
    return true;
}

static void fold_tile(folder *f, ptrdiff_t tile) {
    const reduction *r = f->r;
    clear_totals(f);
    ptrdiff_t end = smaller((tile + 1) * r->tile, r->length);
    for (ptrdiff_t first = tile * r->tile; first < end; first += r->count) {
        aim(f, first, end);
        find_source(f);
        add_block(f);
        if (f->doubts && is_settled(f, NULL))
            break;
    }
}

static planes totals_of_bundle(const reduction *r, ptrdiff_t bundle) {
    return planes_at(r->tile_totals, bundle * r->tiles * r->bundling.lines);
}

/* Flags the lines whose totals are in doubt, and starts them afresh. Returns whether any are. */
static bool flag_wild_lines(folder *f) {
    const fold_kernels *k = f->r->kernels;
    planes totals = f->block.totals;
    ptrdiff_t lines = f->block.window.lines;
    if ((k->ends && !f->doubts) ||
        !passes()->flag_not_finite(f->block.redo, totals.data, plane(totals, k->parts - 1), lines,
                                   k->ends == INFINITIES_AND_ZEROS))
        return false;
    for (int p = 0; p < k->parts; p++) {
        memcpy(plane(f->folded, p), plane(totals, p), lines * sizeof(word));
        passes()->replace(plane(totals, p), f->block.redo, p ? 0 : f->block.identity, lines);
    }
    return true;
}

/* Where a sum has only met infinities of both signs, its finite tiles can tell the loop nothing. */
static bool can_skip_tile(const folder *f, ptrdiff_t bundle, ptrdiff_t tile) {
    const reduction *r = f->r;
    if (r->tiles == 1 || r->kernels->ends != INFINITIES || f->doubts != FAULT_INVALID)
        return false;
    planes totals = planes_at(totals_of_bundle(r, bundle), tile * f->block.window.lines);
    return !passes()->flag_not_finite((word *)f->staging, totals.data,
                                      plane(totals, r->kernels->parts - 1), f->block.window.lines,
                                      false);
}

/* Returns the faults. */
static unsigned loop_tile(folder *f, ptrdiff_t tile) {
    const reduction *r = f->r;
    unsigned faults = 0;
    ptrdiff_t end = smaller((tile + 1) * r->tile, r->length);
    for (ptrdiff_t first = tile * r->tile; first < end && !is_settled(f, f->block.redo);
         first += r->count) {
        aim(f, first, end);
        if (r->bundling.by_rows)
            load_planes(f);
        else
            find_source(f);
        take_faults();
        r->kernels->loop(&f->block);
        faults |= take_faults();
    }
    return faults;
}

/* Where the fold has reached an end and the loop a NaN, only the loop's order was at fault. */
static void keep_what_stood(folder *f) {
    const fold_kernels *k = f->r->kernels;
    for (int p = 0; k->ends && p < k->parts; p++) {
        word *looped = plane(f->block.totals, p), *folded = plane(f->folded, p);
        for (ptrdiff_t line = 0; line < f->block.window.lines; line++)
            if (isnan(looped[line]) || (k->ends == INFINITIES && isfinite(folded[line])))
                looped[line] = folded[line];
    }
}

/* Those of which the flagged lines' totals bear a trace. */
static unsigned faults_shown(const folder *f) {
    unsigned shown = 0;
    for (int p = 0; p < f->r->kernels->parts; p++) {
        for (ptrdiff_t line = 0; line < f->block.window.lines; line++) {
            word total = bits_of(f->block.redo[line]) ? plane(f->block.totals, p)[line] : 0;
            shown |= (isfinite(total) ? 0 : FAULT_OVERFLOW) | (isnan(total) ? FAULT_INVALID : 0);
        }
    }
    return shown;
}

static void finish_bundle(folder *f, ptrdiff_t bundle) {
    const reduction *r = f->r;
    if (!is_integer(r->job->type) && flag_wild_lines(f)) {
        unsigned faults = 0;
        for (ptrdiff_t tile = 0; tile < r->tiles; tile++)
            if (!can_skip_tile(f, bundle, tile))
                faults |= loop_tile(f, tile);
        keep_what_stood(f);
        f->faults |= faults & faults_shown(f);
    }
    window results = {0, 1, f->block.window.lines, false};
    f->faults |= write_window(&f->views[SLOT_OUT], &results, f->block.totals,
                              widest_of(r->job->type), false, f->staging);
}

static unsigned tile_task(void *argument, char *scratch) {
    reduction *r = argument;
    folder f;
    folder_init(&f, r, scratch);
    for (work_share share = {0}; queue_next(&r->queue, &share);) {
        ptrdiff_t bundle = share.index / r->tiles, tile = share.index % r->tiles;
        enter(&f, bundle);
        fold_tile(&f, tile);
        if (r->tiles == 1) {
            finish_bundle(&f, bundle);
            continue;
        }
        if (f.doubts)
            r->doubts |= f.doubts;
        ptrdiff_t lines = f.block.window.lines;
        for (int p = 0; p < r->kernels->parts; p++)
            memcpy(plane(totals_of_bundle(r, bundle), p) + tile * lines, plane(f.block.totals, p),
                   lines * sizeof(word));
    }
    return f.faults;
}

/* A bundle of rows with several tiles has one line, so its totals lie as one row. */
static unsigned join_task(void *argument, char *scratch) {
    reduction *r = argument;
    folder f;
    folder_init(&f, r, scratch);
    for (work_share share = {0}; queue_next(&r->queue, &share);) {
        enter(&f, share.index);
        clear_totals(&f);
        f.block.window.count = r->tiles;
        f.block.ahead = (prefetcher){0};
        use_planes(&f.block, totals_of_bundle(r, share.index));
        f.doubts = r->doubts;
        add_block(&f);
        finish_bundle(&f, share.index);
    }
    return f.faults;
}

static int run_queue(reduction *r, team_task *task, ptrdiff_t items, int team) {
    team = smaller(team, items);
    queue_init(&r->queue, items, team);
    return run_team(team, task, r, scratch_bytes(r));
}

int run_reduce(reduce_job *job) {
    line_set *set = &job->set;
    space_sort(&set->along);
    simplify_lines(set);
    reduction r = {.job = job,
                   .kernels = job->op->folds[domain_of(job->type)],
                   .length = space_size(&set->along)};
    r.tile = larger(MIN_TILE, round_up(r.length / MAX_TILES, BLOCK));
    r.tiles = divide_up(r.length, r.tile);
    ptrdiff_t elements = r.length * space_size(&set->across);
    int team = team_for(elements / 2 * r.kernels->parts);
    block_limits limits = {BLOCK, MIN_ROW, MAX_LINES};
    r.bundling = balance_bundling(set, limits, r.tiles >= team ? 1 : team);
    r.count =
        r.bundling.by_rows ? smaller(r.length, BLOCK) : block_count(&r.bundling, limits, r.length);
    r.prefetches = is_worth_prefetching(elements, &set->arrays[SLOT_X]);
    ptrdiff_t bundles = count_bundles(set, &r.bundling);
    if (r.tiles == 1)
        return run_queue(&r, tile_task, bundles, team);

    r.tile_totals.pitch = bundles * r.tiles * r.bundling.lines + FOLD_WIDTH;
    if (!(r.tile_totals.data = calloc(MAX_PARTS * r.tile_totals.pitch, sizeof(word))))
        return OUT_OF_MEMORY;
    int faults = run_queue(&r, tile_task, bundles * r.tiles, team);
    if (faults != OUT_OF_MEMORY)
        faults |= run_queue(&r, join_task, bundles, team);
    free(r.tile_totals.data);
    return faults;
}
