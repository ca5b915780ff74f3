/* A reduction's plan, and one thread's memory and place in it. */
#pragma once

#include "parallel/parallel.h"
#include "reduce/job.h"
#include "reduce/kernels.h"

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
    planes folded; /* the fold's totals, kept while the plain loop overwrites them */
    char *staging;
    unsigned doubts; /* the fold's faults, which the plain loop may not share */
    unsigned faults;
} folder;

size_t folder_scratch_bytes(const reduction *r);
void folder_init(folder *f, reduction *r, char *scratch);

/* Aims the block at the positions from `first`, up to `end` at most. */
void aim_fold(folder *f, ptrdiff_t first, ptrdiff_t end);

/* These point the block at its elements. use_planes takes the given planes, load_planes widens into
 * the folder's own, and find_elements reads in place if the kernels can. */
void use_planes(fold_block *b, planes x);
void load_planes(folder *f);
void find_elements(folder *f);

/* Whether the flagged lines, or all of them, are NaN in every part. */
bool are_all_nan(const folder *f, const word *flags);

INLINE planes totals_of_bundle(const reduction *r, ptrdiff_t bundle) {
    return planes_at(r->tile_totals, bundle * r->tiles * r->bundling.lines);
}
