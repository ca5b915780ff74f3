/* Sorts the positions of a line by their groups. */
#pragma once

#include "scan/job.h"

/* Returns NULL if memory runs out. The caller frees the order. */
group_order *sort_positions(const scan_job *job);
