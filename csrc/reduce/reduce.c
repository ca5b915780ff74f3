/* Each line is cut into tiles, whose totals are folded in turn. The cuts depend on the shape and
 * the strides alone. A line whose total is not finite is done again by the plain loop, which
 * alone decides on infinities, zeros and faults. A NaN stands if no step of the fold has faulted,
 * for then it was among the elements. */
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
    atomic_bool any_fold_faulted;
    work_queue queue;
} reduction;

typedef struct {
    reduction *r;
    view views[SLOTS];
    fold_block block;
    planes x;
    word *redo;
    char *staging;
    bool fold_faulted;
    unsigned faults;
} folder;

static ptrdiff_t block_pitch(const reduction *r) {
    return round_up(r->bundling.lines * r->count, FOLD_WIDTH) + FOLD_WIDTH;
}
static ptrdiff_t line_pitch(const reduction *r) {
    return round_up(r->bundling.lines + 1, PLANE_SLACK);
}

/* Two planes of elements, two of staging, two of totals and one of flags. */
static size_t scratch_bytes(const reduction *r) {
    return (4 * block_pitch(r) + 3 * line_pitch(r)) * sizeof(word);
}

static void folder_init(folder *f, reduction *r, char *scratch) {
    f->r = r;
    f->faults = 0;
    f->x = (planes){(word *)scratch, block_pitch(r)};
    f->staging = (char *)plane(f->x, 2);
    f->block.totals = (planes){plane(f->x, 4), line_pitch(r)};
    f->redo = plane(f->block.totals, 2);
    f->block.identity = r->job->op->identity(r->job->type);
    f->block.window.by_rows = r->bundling.by_rows;
}

static void enter(folder *f, ptrdiff_t bundle) {
    f->block.window.lines = view_bundle(&f->r->job->set, &f->r->bundling, bundle, f->views);
}

static void clear_totals(folder *f) {
    f->fold_faulted = false;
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
    f->r->kernels->fold(&f->block);
    f->fold_faulted |= take_faults() & (FAULT_OVERFLOW | FAULT_INVALID);
}

static void fold_tile(folder *f, ptrdiff_t tile) {
    const reduction *r = f->r;
    clear_totals(f);
    ptrdiff_t end = smaller((tile + 1) * r->tile, r->length);
    for (ptrdiff_t first = tile * r->tile; first < end; first += r->count) {
        aim(f, first, end);
        find_source(f);
        add_block(f);
    }
}

/* Flags the lines whose totals are not finite, and starts them afresh. Returns whether any are. */
static bool flag_wild_lines(folder *f) {
    planes totals = f->block.totals;
    bool any_wild =
        passes()->flag_not_finite(f->redo, totals.data, plane(totals, f->r->kernels->parts - 1),
                                  f->block.window.lines, !f->fold_faulted);
    for (int p = 0; any_wild && p < f->r->kernels->parts; p++)
        passes()->replace(plane(totals, p), f->redo, p ? 0 : f->block.identity,
                          f->block.window.lines);
    return any_wild;
}

/* Whether the plain loop can stop, since all its lines are NaN in every part. */
static bool is_settled(const folder *f) {
    for (int p = 0; p < f->r->kernels->parts; p++)
        for (ptrdiff_t line = 0; line < f->block.window.lines; line++)
            if (bits_of(f->redo[line]) && !isnan(plane(f->block.totals, p)[line]))
                return false;
    return true;
}

static void finish_bundle(folder *f) {
    const reduction *r = f->r;
    if (!is_integer(r->job->type) && flag_wild_lines(f)) {
        for (ptrdiff_t first = 0; first < r->length && !is_settled(f); first += r->count) {
            aim(f, first, r->length);
            load_planes(f);
            take_faults();
            r->kernels->loop(&f->block, f->redo);
            f->faults |= take_faults() & (FAULT_OVERFLOW | FAULT_INVALID);
        }
    }
    window results = {0, 1, f->block.window.lines, false};
    f->faults |= write_window(&f->views[SLOT_OUT], &results, f->block.totals,
                              widest_of(r->job->type), false, f->staging);
}

static planes totals_of_bundle(const reduction *r, ptrdiff_t bundle) {
    return planes_at(r->tile_totals, bundle * r->tiles * r->bundling.lines);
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
            finish_bundle(&f);
            continue;
        }
        if (f.fold_faulted)
            r->any_fold_faulted = true;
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
        f.fold_faulted = r->any_fold_faulted;
        add_block(&f);
        finish_bundle(&f);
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
