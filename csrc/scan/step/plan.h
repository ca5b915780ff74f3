/* Decides how the plain loop's job is cut up and shared out. Nothing here can change a result. */
#pragma once

#include "scan/step/kernels.h"

enum {
    STEP_BLOCK = 2048,     /* elements, so that a block's buffers stay in the L1 cache */
    WIDEST_BUNDLE = 2048,  /* lines */
    MIN_SPECULATED = 4096, /* positions; speculation does not pay on fewer */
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
    ptrdiff_t overlaps_from; /* a block `overlaps` if it goes past this position */
    bool prefetches;
    int depth; /* positions that a vector of columns takes while its states are in registers */
    bool tries_shortcut; /* for steady steps */
    bool has_helper;     /* a thread that has no bundle takes the result's page faults */
    bool shares_pages;   /* threads share a new result's pages, and take turns to fault them in */
    bool non_temporal;   /* results bypass the cache */

    bool marks_nulls; /* a total notes the runs that are all null */

    flag_source flags;
    bool casts;          /* some input's cast is more than widening */
    bool reads_floats;   /* the kernels convert float32 themselves */
    bool writes_as_is;   /* what the kernels write needs no conversion */
    bool writes_through; /* the kernels write `out` itself: it is no input, and stays cached */
} step_plan;

INLINE bool is_grouped(const step_plan *plan) { return plan->job->codes; }

/* Whether a fault can occur in a state that no result shows yet, and so must wait in the state. */
INLINE bool faults_can_wait(const step_plan *plan) {
    return (plan->job->exclusive || plan->kernels->may_lack()) && plan->traits->faults;
}

/* The threads that its elements are worth. */
int team_for_steps(const step_plan *plan);

void plan_steps(step_plan *plan, const scan_job *job);
