/* Totals: the step engine keeps only the last result of each run. */
#pragma once

#include "scan/job.h"

/* What a stream's total of indices gives for a run with no values, since there -1 is a position. */
#define NO_INDEX INT64_MIN

/* As run_scan. Along the line, the outputs and the missing flags have an entry for each run: a
 * group, a segment of `offsets`, or else the whole line. */
int run_totals(scan_job *job);
