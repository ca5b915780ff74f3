/* Each line is cut into tiles, whose totals are folded in turn. The cuts depend on the shape and
 * the strides alone. */
#include "reduce/reduce.h"

#include <stdlib.h>
#include <string.h>

#include "array/passes.h"
#include "base/control.h"
#include "reduce/redo.h"

enum { BLOCK = 2048, MIN_TILE = 2 * BLOCK, MAX_TILES = 4096, MIN_ROW = 4 };

static void enter(folder *f, ptrdiff_t bundle) {
    f->block.slice.lines = view_bundle(&f->r->job->set, &f->r->bundling, bundle, f->views);
}

static void clear_totals(folder *f) {
    f->doubts = 0;
    for (int p = 0; p < f->r->kernels->parts; p++)
        passes()->fill(plane(f->block.totals, p), p ? 0 : f->block.identity, f->block.totals.pitch);
}

static void add_block(folder *f) {
    take_faults();
    bool has_lost = f->r->kernels->fold(&f->block);
    f->doubts |= take_faults() | (has_lost ? FAULT_UNDERFLOW : 0);
}

static void fold_tile(folder *f, ptrdiff_t tile) {
    const reduction *r = f->r;
    clear_totals(f);
    ptrdiff_t end = smaller((tile + 1) * r->tile, r->length);
    for (ptrdiff_t first = tile * r->tile; first < end; first += r->count) {
        aim_fold(f, first, end);
        find_elements(f);
        add_block(f);
        if (f->doubts && are_all_nan(f, NULL))
            break;
    }
}

static void finish_bundle(folder *f, ptrdiff_t bundle) {
    const reduction *r = f->r;
    if (!is_integer(r->job->type))
        redo_wild_lines(f, bundle);
    slice results = {0, 1, f->block.slice.lines, false};
    f->faults |= write_slice(&f->views[SLOT_OUT], &results, f->block.totals,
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
        ptrdiff_t lines = f.block.slice.lines;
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
        f.block.slice.count = r->tiles;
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
    return run_team(team, task, r, folder_scratch_bytes(r));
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
    int team = team_for((elements / 2 + space_size(&set->across)) * r.kernels->parts);
    block_limits limits = {BLOCK, MIN_ROW, MAX_LINES};
    r.bundling = balance_bundling(set, &limits, r.tiles >= team ? 1 : team);
    r.count =
        r.bundling.by_rows ? smaller(r.length, BLOCK) : block_count(&r.bundling, &limits, r.length);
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
