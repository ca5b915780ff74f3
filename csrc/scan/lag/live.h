/* Lags in a stream. A track keeps the latest element of a run, and the `periods` before it. */
#pragma once

#include "scan/lag/kernels.h"
#include "scan/window/track.h"

extern const scan_engine live_lag_engine;

/* A track has the bits of an item in so many planes, and then one that is NaN where it is masked.
 */
INLINE int item_planes(ptrdiff_t item_size) { return divide_up(item_size, sizeof(word)); }

/* Writes the latest results of a track, as accumulators. The job needs no arrays but the fill
 * value, and of x only the format. Returns whether there was memory. */
bool show_lag(const scan_job *job, const track *t, planes outputs);
