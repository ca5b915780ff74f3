/* The one way in which work reaches threads. */
#pragma once

#include <stdatomic.h>

#include "parallel/runtime.h"

/* 0 restores the default. */
void set_thread_count(int threads);
int thread_count(void);

/* The container's share of the CPUs, which OpenMP runtimes ignore. */
void set_cpu_quota(int cpus);

/* While `alone` is set, the calling thread's jobs use no other thread. Returns the old setting. */
bool set_alone(bool alone);

/* For tests: treat every job as large enough for threads and for non-temporal stores. */
void set_eager(bool eager);

/* The threads worth waking for `work`, in units of one element of a float32 sum. */
int team_for(ptrdiff_t work);

/* The most of `team` that can wait on each other without fighting over CPUs. */
int team_that_can_wait(int team);

/* Whether a result is so large that it would leave the cache before anyone reads it. */
bool outgrows_cache(ptrdiff_t bytes);

/* Hands out the numbers below `count`, `grain` at a time. They are cut into a region for each
 * thread, and the regions give their shares in turn. So threads work far apart, and do not meet on
 * the huge pages of a new result. */
typedef struct {
    _Alignas(CACHE_LINE) atomic_uint next;
    unsigned regions, rounds;
    ptrdiff_t count, grain;
} work_queue;

void queue_init(work_queue *queue, ptrdiff_t count, int team);

/* The numbers that a thread has taken from a queue, and the one it is at. It starts as all
 * zeros. */
typedef struct {
    ptrdiff_t index, end;
} work_share;

/* Moves on to the thread's next number, if any is left. */
INLINE bool queue_next(work_queue *queue, work_share *share) {
    if (++share->index < share->end)
        return true;
    while (atomic_load_explicit(&queue->next, memory_order_relaxed) <
           queue->regions * queue->rounds) {
        unsigned ticket = atomic_fetch_add_explicit(&queue->next, 1, memory_order_relaxed);
        unsigned region = ticket % queue->regions, round = ticket / queue->regions;
        share->index = (region * queue->rounds + round) * queue->grain;
        share->end = smaller(share->index + queue->grain, queue->count);
        if (round < queue->rounds && share->index < share->end)
            return true;
    }
    return false;
}

/* A team member's whole part of a job. Returns its floating-point faults. */
typedef unsigned team_task(void *job, char *scratch);

enum { OUT_OF_MEMORY = -1 };

/* Each thread keeps so many bytes of scratch, which saves a small job its malloc. They are not on
 * the stack, of which a Python thread may have only 32 KiB. */
enum { KEPT_SCRATCH = 16 << 10 };

/* Runs `task` on at most `team` threads, each with its own aligned scratch and the default
 * floating-point state. Returns all their faults, or OUT_OF_MEMORY with nothing run. */
int run_team(int team, team_task *task, void *job, size_t scratch_bytes);
