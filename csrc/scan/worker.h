/* One thread's tools for taking a bundle through a scan, block by block.
 *
 * worker.c keeps the memory and the cursor, load.c brings a block in, and finish.c takes it out. */
#pragma once

#include "isa/isa.h"
#include "scan/plan.h"

/* What all the workers of a job share. */
typedef struct {
    const scan_job *job;
    const scan_kernels *kernels;
    scan_plan plan;
    ptrdiff_t length;
    word start[MAX_KEPT];  /* what an exclusive scan gives before any element */
    word filler[MAX_KEPT]; /* what stands in for a skipped element */
    bool finds_nans, has_gaps, marks_gaps, indexed, segmented;
    /* Whether the kernels themselves may convert float32 elements, and float32 results. */
    bool reads_floats, writes_floats;
    bool writes_through; /* results need no buffer: `out` is no input, and stays cached */
    bool can_settle;     /* after a NaN, there is nothing more to learn from a line */
    bool is_one_tile;    /* any order gives the same bits, so a line needs no carries */
    bool reads_words, writes_words; /* whether x, and `out`, hold one plane as it is */
} scan_setup;

typedef struct {
    const scan_setup *setup;
    view views[SLOTS];
    cursor cursor;
    bool last_is_stale; /* cursor.last has yet to be worked out from the running values */
    bool is_settled;
    block block;
    bool has_elements, has_resets; /* whether the block's are loaded */

    planes local, y; /* the storage that the block's own point into */
    word *gaps;      /* flags of the skipped elements */
    char *resets, *staging;
    unsigned faults;
} worker;

INLINE bool has(const worker *w, slot s) { return w->setup->job->set.arrays[s].data; }

/* Kernels stay inside runs whose length is a multiple of this. */
INLINE ptrdiff_t kernel_unit(const window *win) {
    return win->by_rows ? GROUP : win->lines < isa->lanes ? isa->lanes : 1;
}

size_t worker_scratch_bytes(const scan_setup *setup);
void worker_init(worker *w, const scan_setup *setup, char *scratch);

/* Turns to a bundle, with the cursor before its first element. */
void enter_bundle(worker *w, ptrdiff_t index);

/* Saves a stream's cursor after the bundle's last element. */
void leave_bundle(worker *w);

/* The latest results. */
planes last_results(worker *w);

/* Writes the results that belong to one local value of each line. */
void results_of(worker *w, planes local, planes results);

/* Makes the latest results the carry. */
void start_tile(worker *w);

/* Aims the block at the positions from `first`, up to `end` at most. Returns where it stops. */
ptrdiff_t aim_block(worker *w, ptrdiff_t first, ptrdiff_t end);

/* Computes the block's LOCAL_VALUES or TOTALS. Returns whether the values are all tame. */
bool scan_block(worker *w, sink_form form);

/* Whether every line has come to a NaN that will last, and has no fault left to show. */
bool has_settled(worker *w);

/* Takes the positions [first, end) from elements to results. */
void scan_range(worker *w, ptrdiff_t first, ptrdiff_t end);

/* Fill the planes of block.x: the elements, and the reset flags. */
void load_elements(worker *w);
void load_reset_plane(worker *w);

/* Notes whether one gate serves the whole bundle. */
void find_fixed_gate(worker *w);

/* Points block.source at the elements, where they lie if the kernels can read them there. */
void find_source(worker *w);

/* Writes each element's index along the axis; as ~index where `gaps`, if given, has a flag. */
void number_elements(const worker *w, word *to, const word *gaps);

/* Gives the block of a settled bundle its results. */
void write_nans(worker *w);

/* Takes the block from local values to results in memory. */
void finish_block(worker *w, bool tame);

/* Takes the block from elements to results in one pass. If anything is out of the ordinary, it
 * leaves the cursor where it was and returns false. */
bool scan_to_results(worker *w);
