/* What a stream's saved state would show at a later time. */
#pragma once

#include "scan/step/kernels.h"

/* For a step that `ages`: writes what a missing element would get at a time, in each line. The
 * saved planes, which are those of scan/saved.h, stay as they are. */
void show_later(const scan_job *job, planes saved, ptrdiff_t lines, word time, word *results);
