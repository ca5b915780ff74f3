/* All that the core asks of the operating system, beyond C and POSIX threads. */
#pragma once

#include "base/format.h"

enum { PAGE = 4 << 10, HUGE_PAGE = 2 << 20 };

/* Memory that starts on a cache line, or NULL. Only `free_aligned` can free it. */
void *allocate_aligned(size_t bytes);
void free_aligned(void *memory);

/* These are only hints, for whole pages. The first returns whether it was followed. */
bool populate_pages(char *first, size_t bytes);
void advise_huge_pages(char *first, size_t bytes);

/* Those that this thread may run on. */
int count_cpus(void);

/* Has the parent call one before each fork, and the child the other. Either may be NULL. Returns
 * whether there was memory. */
bool on_fork(void (*before)(void), void (*in_child)(void));

/* Whether a library that has this function may have been in use in a parent of this process, before
 * this one was loaded. */
bool may_predate_a_fork(void (*function)(void));
