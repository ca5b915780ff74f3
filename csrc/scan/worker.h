/* One thread's tools for taking a bundle through a scan, block by block. */
#pragma once

#include "scan/plan.h"

/* What all the workers of a job share. */
typedef struct {
    const scan_job *job;
    const scan_kernels *kernels;
    scan_plan plan;
    ptrdiff_t length;
    word start[MAX_KEPT];  /* what an exclusive scan gives before any element */
    word filler[MAX_KEPT]; /* what stands in for a skipped element */
    bool finds_nans, has_gaps, indexed, segmented;
} scan_setup;

typedef struct {
    const scan_setup *setup;
    view views[SLOTS];
    cursor cursor;
    block block;
    planes local, y; /* the storage that the block's own point into */
    word *gaps;      /* flags of the skipped elements */
    char *staging;
    unsigned faults;
} worker;

size_t worker_scratch_bytes(const scan_setup *setup);
void worker_init(worker *w, const scan_setup *setup, char *scratch);

/* Turns to a bundle. The cursor is left as it is. */
void enter_bundle(worker *w, ptrdiff_t index);

/* Sets the cursor before the bundle's first element, and saves it after the last. */
void open_cursor(worker *w);
void close_cursor(worker *w);

/* Makes the latest results the carry. */
void start_tile(worker *w);

/* Aims the block at the positions from `first`, up to `end` at most. Returns where it stops. */
ptrdiff_t aim_block(worker *w, ptrdiff_t first, ptrdiff_t end);

/* Reads the block's elements. */
void load_block(worker *w);

/* Takes the block from local values to results in memory. It must be loaded if it is not `tame`
 * or if `needs_elements`. */
void finish_block(worker *w, bool tame);
bool needs_elements(const worker *w);

/* All of the above for the positions [first, end). */
void scan_range(worker *w, ptrdiff_t first, ptrdiff_t end);
