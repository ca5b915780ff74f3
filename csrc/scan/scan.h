/* A scan, as the binding asks for it. */
#pragma once

#include "array/lines.h"
#include "scan/kernels.h"

typedef enum { NAN_PROPAGATE, NAN_SKIP, NAN_KEEP } nan_policy;

typedef struct {
    scan_kind kind;
    format type; /* the elements' type after any cast */
    bool exclusive, reverse;
    nan_policy nan;
    bool out_is_new; /* its pages have not been touched */
    /* Segment bounds. They are only compared, so no value can lead out of an array. */
    const ptrdiff_t *offsets;
    ptrdiff_t offset_count;
    /* For a stream: how many elements earlier pushes have brought, and the bytes between the
     * planes of the cursor that the state arrays hold. */
    ptrdiff_t position, state_pitch;
    line_set set;
} scan_job;

INLINE bool is_segmented(const scan_job *job) {
    return job->set.arrays[SLOT_RESET].data || job->offsets;
}

/* NULL if there is no such scan for this type. */
const scan_kernels *kernels_for(scan_kind kind, format type);

/* The first word of the identity; any second one is zero. */
word identity_of(scan_kind kind, format type);

/* The number of planes in a cursor. */
int cursor_planes(const scan_kernels *kernels);

/* Runs a job that has at least one element. Returns its faults, or OUT_OF_MEMORY. */
int run_scan(scan_job *job);
