/* Where segments begin, whether `reset` or `offsets` says so. */
#pragma once

#include "scan/job.h"

/* Sets a byte for each element of the slice at which `offsets` begins a segment. The bytes lie
 * `step` apart along a line, and line_step apart across the lines. */
void mark_offsets(const scan_job *job, slice s, ptrdiff_t step, char *resets);

/* A byte for each element of the slice: nonzero at a reset. `spare` has two planes. */
void read_resets(const scan_job *job, const view views[], const slice *s, char *resets,
                 planes spare, char *staging);

/* Whether the lines may differ in their segments. */
bool has_own_segments(const scan_job *job);
