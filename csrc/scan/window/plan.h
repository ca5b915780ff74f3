/* Decides how a job of windows is cut up and shared out. Nothing here can change a result. */
#pragma once

#include "scan/window/kernels.h"

typedef struct {
    const scan_job *job;
    const window_kernels *kernels;
    ptrdiff_t length;
    bool has_own_segments;
    bool cuts_runs; /* if not, each line is one run */

    ptrdiff_t stretch; /* the rows to aim for in one; 0 if the job goes by strips instead */

    /* For windows by count. */
    ptrdiff_t size;
    ptrdiff_t shift; /* from an element to the position whose window it shows */
    ptrdiff_t strip; /* the most positions of a run that a lane takes at once: whole panes */
    bool in_parts;   /* a pane is too long for the buffers, so its input is read three times */

    /* Whether the lanes are a bundle's lines. If not, each lane has its own piece of any line. */
    bool goes_across;
    bundling bundling;
    ptrdiff_t width, count; /* lanes and positions in a buffer */
    ptrdiff_t bundles, tile, tiles;
    /* Whether a tile is the same share of every group, which keeps its elements close together. */
    bool in_shares;
    int team;
    bool prefetches;
    bool fetches_next_bundle; /* since the buffers hold whole lines; if not, the next positions */
    bool is_careful;          /* see window_buffers */
    /* Whether the inputs, and `out`, are used where they lie: by kernels, or to transpose. */
    bool reads_in_place, writes_in_place;
    bool masks_in_passing; /* x and its mask are contiguous, so one pass reads both */
} window_plan;

/* Among floats the plane LACKS is not needed, since just the results that are NaN are missing. */
INLINE bool needs_lacks(const scan_job *job) {
    return has_array(job, SLOT_MISSING) && is_integer(job->result);
}

void plan_windows(window_plan *plan, const scan_job *job);

/* The buffers of the vector that starts at `lane`, where a position has `pitch` lanes. */
INLINE window_buffers buffers_at(const window_plan *plan, planes inputs, planes outputs,
                                 ptrdiff_t pitch, ptrdiff_t lane, word *suffixes) {
    return (window_buffers){
        planes_at(inputs, lane), planes_at(outputs, lane), pitch, plan->is_careful, suffixes,
        plan->job->parameters};
}
