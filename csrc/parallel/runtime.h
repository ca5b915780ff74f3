/* Where threads come from: OpenMP if it can be trusted, and else the system. */
#pragma once

#include "base/format.h"

enum { MAX_THREADS = 1024 };

void runtime_init(void);
bool has_openmp(void);

/* The CPUs that this thread may run on, and the threads that OpenMP's settings allow it. */
int available_cpus(void);
int runtime_threads(void);

typedef void *thread_main(void *argument);

/* Runs `member` on this thread and on others, and waits for all. They number `team` as a rule, but
 * may be fewer, or up to `usual_team`. */
void run_on_threads(int team, int usual_team, thread_main *member, void *argument);
