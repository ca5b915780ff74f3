/* Lets one thread at a time use a State. That thread may come back in, from a handler of a signal
 * or of a warning. */
#pragma once

#include "python/binding.h"

#include <stdatomic.h>

typedef struct {
    PyThread_type_lock lock;
    atomic_ulong owner; /* 0 for none */
    atomic_int forks;   /* how many lay behind the process that took it last */
    int depth;
} state_lock;

bool lock_init(state_lock *l);
void lock_free(state_lock *l);

/* Waits without the GIL. A signal may end the wait. */
bool lock_acquire(state_lock *l);
void lock_release(state_lock *l);

/* Call this once, on import. */
bool watch_forks(void);
