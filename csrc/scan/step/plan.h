/* Decides how the plain loop's job is cut up and shared out. Nothing here can change a result. */
#pragma once

#include "scan/step/kernels.h"

/* In elements. The buffers of a block stay in the L1 cache. */
enum { STEP_BLOCK = 2048, MIN_TILE = 4096 };

typedef struct {
    const scan_job *job;
    const step_kernels *kernels;
    const step_traits *traits;
    ptrdiff_t length;

    bundling bundling;
    ptrdiff_t bundles;
    ptrdiff_t count; /* positions in a full block */
    int team;
    ptrdiff_t
        tile;   /* if not 0, a bundle is one line, whose tiles are handed from thread to thread */
    int strips; /* if not 0, those tiles may be cut into so many */
    bool streaming; /* results bypass the cache */

    flag_source flags;
    bool casts;          /* some input's cast is more than widening */
    bool reads_floats;   /* the kernels convert float32 themselves */
    bool writes_as_is;   /* what the kernels write needs no conversion */
    bool writes_through; /* nor a buffer: `out` is no input, and stays cached */
} step_plan;

void plan_steps(step_plan *plan, const scan_job *job);
