/* add, subtract, multiply and divide. */
#pragma once

#include "broadcast/job.h"

/* Runs a job that has at least one element. Returns its faults, or OUT_OF_MEMORY. */
int run_binary(binary_job *job);
