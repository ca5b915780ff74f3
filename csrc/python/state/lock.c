#include "python/state/lock.h"

#include "base/platform.h"

static atomic_int forks;

static void count_fork(void) { forks++; }

bool watch_forks(void) { return on_fork(NULL, count_fork) || PyErr_NoMemory(); }

bool lock_init(state_lock *l) {
    l->forks = forks;
    return (l->lock = PyThread_allocate_lock()) || PyErr_NoMemory();
}

void lock_free(state_lock *l) {
    if (l->lock)
        PyThread_free_lock(l->lock);
}

static bool wait_for(state_lock *l) {
    if (l->forks != forks)
        return FAIL(PyExc_RuntimeError,
                    "the stream was in use by another thread when this process was forked");
    for (;;) {
        PyThreadState *released = PyEval_SaveThread();
        PyLockStatus status = PyThread_acquire_lock_timed(l->lock, -1, true);
        PyEval_RestoreThread(released);
        if (status == PY_LOCK_ACQUIRED)
            return true;
        if (PyErr_CheckSignals() < 0)
            return false;
    }
}

bool lock_acquire(state_lock *l) {
    unsigned long self = PyThread_get_thread_ident();
    if (atomic_load_explicit(&l->owner, memory_order_relaxed) != self || l->forks != forks) {
        if (!PyThread_acquire_lock(l->lock, NOWAIT_LOCK) && !wait_for(l))
            return false;
        atomic_store_explicit(&l->owner, self, memory_order_relaxed);
        atomic_store_explicit(&l->forks, forks, memory_order_relaxed);
    }
    l->depth++;
    return true;
}

void lock_release(state_lock *l) {
    if (--l->depth)
        return;
    atomic_store_explicit(&l->owner, 0, memory_order_relaxed);
    PyThread_release_lock(l->lock);
}
