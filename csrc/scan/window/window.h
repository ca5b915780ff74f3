/* The window engine. */
#pragma once

#include "scan/window/runs.h"

extern const scan_engine window_engine;

/* For a job whose times have been checked, and whose lines share these runs. It leaves NEEDS_CARE
 * to the caller. */
int slide_over_runs(const scan_job *scan, const grouping *g, const run_list *runs);
