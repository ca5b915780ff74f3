/* Where a scan meets its State. */
#pragma once

#include "python/call.h"

/* Checks a chunk against the earlier ones, and stages a push for the job to fill in. The call must
 * have entered the state, and chosen the job's kernels. */
bool stage_push(scan_call *c);
