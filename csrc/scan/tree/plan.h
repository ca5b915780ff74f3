/* Decides how the tree cuts up and shares out a job. Nothing decided here can change a result. */
#pragma once

#include "scan/tree/kernels.h"

typedef struct {
    const scan_job *job;
    const tree_kernels *kernels;
    ptrdiff_t length;
    word start[MAX_PARTS];  /* what an exclusive scan gives before any element */
    word filler[MAX_PARTS]; /* what stands in for a skipped element */
    bool finds_nans, has_gaps, marks_gaps, segmented;

    bundling bundling;
    ptrdiff_t bundles;
    ptrdiff_t count; /* positions in a full block */
    int team;
    bool chained; /* threads share the tiles of each bundle; if not, they take whole bundles */
    ptrdiff_t turn_tiles; /* how many a chained thread takes at a time */
    bool keeps_tile;      /* a chained tile's local values are kept, and so computed once */
    bool has_backlog;     /* they go to `out` a little at a time, while a later tile is read */
    bool prefetches;
    bool non_temporal; /* results bypass the cache */
    bool shares_pages; /* threads would meet on the huge pages of a new result */

    /* Whether the kernels themselves may convert float32 elements, and float32 results. */
    bool reads_floats, writes_floats;
    bool reads_words, writes_words; /* whether x, and `out`, hold one plane as it is */
    bool masks_words;    /* x is such a plane, and its mask can be applied as it is copied */
    bool writes_through; /* results need no buffer: `out` is no input, and stays cached */
    bool can_settle;     /* after a NaN, the rest of a line may be filled in unread */
    bool is_one_tile;    /* any order gives the same bits, so a line needs no carries */
} tree_plan;

void plan_tree(tree_plan *plan, const scan_job *job);
