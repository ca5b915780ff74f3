/* Decides how the plain loop's job is cut up and shared out. Nothing here can change a result. */
#pragma once

#include "scan/step/kernels.h"

enum {
    STEP_BLOCK = 2048,  /* elements, so that a block's buffers stay in the L1 cache */
    MIN_GUESSED = 4096, /* positions, below which guessing does not pay */
};

typedef struct {
    const scan_job *job;
    const step_kernels *kernels;
    const step_traits *traits;
    ptrdiff_t length;
    int inputs, outputs; /* `times` counts as an input */
    word identity;

    bundling bundling;
    ptrdiff_t bundles;
    ptrdiff_t count; /* positions in a full block */
    int team;
    /* If not 0, a bundle is one line, whose tiles are cut into strips and shared among threads. */
    int strips;
    ptrdiff_t tile;
    bool may_forget;
    bool has_helper;   /* a thread that has no bundle takes the result's page faults */
    bool shares_pages; /* of a new result, so the threads take turns to fault them in ahead */
    bool non_temporal; /* results bypass the cache */

    flag_source flags;
    bool casts;          /* some input's cast is more than widening */
    bool reads_floats;   /* the kernels convert float32 themselves */
    bool writes_as_is;   /* what the kernels write needs no conversion */
    bool writes_through; /* nor a buffer: `out` is no input, and stays cached */
} step_plan;

INLINE bool is_grouped(const step_plan *plan) { return plan->job->codes; }

/* Only these ever have a fault that no result has shown. */
INLINE bool faults_can_wait(const step_plan *plan) {
    return (plan->job->exclusive || plan->kernels->may_lack()) && plan->traits->faults;
}

void plan_steps(step_plan *plan, const scan_job *job);
