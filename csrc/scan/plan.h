/* Decides how a scan is cut up and shared out. Nothing decided here can change a result. */
#pragma once

#include "scan/scan.h"

typedef struct {
    bundling bundling;
    ptrdiff_t bundles;
    ptrdiff_t count; /* positions in a full block */
    int team;
    bool chained;    /* threads share the tiles of each bundle; if not, they take whole bundles */
    bool keeps_tile; /* a chained tile's local values fit the cache, and are computed once */
    bool prefetches;
    bool streaming; /* results bypass the cache */
} scan_plan;

/* For a job whose lines have been simplified. */
scan_plan plan_scan(const scan_job *job);
