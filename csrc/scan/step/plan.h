/* Decides how the plain loop's job is cut up and shared out. Nothing here can change a result. */
#pragma once

#include "scan/step/kernels.h"

enum {
    STRIPS = 16,      /* in a tile of one line, each in a lane */
    STRIP_BLOCK = 64, /* the positions of each that go through the kernel at once */
    MIN_STRIP = 256,
    MIN_TILE = STRIPS * (MIN_STRIP + 32),
};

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
        tile; /* if not 0, a bundle is one line, whose tiles are handed from thread to thread */
    bool has_strips; /* those tiles may be cut into strips */
    bool prefetches;
    bool streaming; /* results bypass the cache */

    flag_source flags;
    bool casts;          /* some input's cast is more than widening */
    bool reads_floats;   /* the kernels convert float32 themselves */
    bool writes_as_is;   /* what the kernels write needs no conversion */
    bool writes_through; /* nor a buffer: `out` is no input, and stays cached */
} step_plan;

void plan_steps(step_plan *plan, const scan_job *job);
