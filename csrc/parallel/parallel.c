#include "parallel/parallel.h"

#include <stdlib.h>

#include "base/control.h"
#include "parallel/account.h"
#include "parallel/turns.h"

enum {
    WORK_PER_THREAD = 1 << 16,
    WORK_PER_GAINED_NANOSECOND = 4,
    CACHE_BYTES = 16 << 20,
    SHARES_PER_THREAD = 8,
};

static atomic_int chosen_threads, cpu_quota = MAX_THREADS;
static atomic_bool eager;
static _Thread_local bool alone;

void set_thread_count(int threads) { chosen_threads = threads; }
void set_cpu_quota(int cpus) { cpu_quota = cpus; }
void set_eager(bool value) { eager = value; }

bool set_alone(bool value) {
    bool before = alone;
    alone = value;
    return before;
}

static int usable_cpus(void) { return smaller(available_cpus(), cpu_quota); }

int thread_count(void) {
    int chosen = alone ? 1 : chosen_threads;
    return chosen ? chosen : smaller(runtime_threads(), usable_cpus());
}

int team_for(ptrdiff_t work) {
    ptrdiff_t wanted = eager ? MAX_THREADS : work / WORK_PER_THREAD;
    if (wanted < 2 || !(chosen_threads || can_afford_team(work / WORK_PER_GAINED_NANOSECOND)))
        return 1;
    return smaller(wanted, thread_count());
}

int team_that_can_wait(int team) {
    return eager || team == 1 ? team : smaller(team, usable_cpus());
}

bool outgrows_cache(ptrdiff_t bytes) { return eager || bytes >= CACHE_BYTES; }

void queue_init(work_queue *queue, ptrdiff_t count, int team) {
    atomic_init(&queue->next, 0);
    queue->count = count;
    queue->grain = team == 1 ? count : larger(1, count / (team * SHARES_PER_THREAD));
    queue->regions = team;
    queue->rounds = team == 1 ? 1 : divide_up(count, team * queue->grain);
}

typedef struct {
    team_task *task;
    void *job;
    char *scratch;
    size_t scratch_bytes;
    int size;
    atomic_int joined;
    atomic_uint faults;
    _Atomic int64_t at_work;
} crew;

static unsigned perform(team_task *task, void *job, char *scratch) {
    float_state saved = float_state_reset();
    unsigned faults = task(job, scratch);
    float_state_restore(&saved);
    return faults;
}

static void *join_crew(void *argument) {
    crew *c = argument;
    int member = c->joined++;
    if (member < c->size) {
        stopwatch watch = start_stopwatch();
        c->faults |= perform(c->task, c->job, c->scratch + member * c->scratch_bytes);
        c->at_work += time_at_work(watch);
    }
    return NULL;
}

static unsigned run_crew(crew *c) {
    int64_t began = wall_time(), waited_before = time_spent_waiting();
    run_on_threads(c->size, smaller(thread_count(), usable_cpus()), join_crew, c);
    int64_t time_alone = larger(0, c->at_work - (time_spent_waiting() - waited_before));
    if (!chosen_threads)
        book_gain(time_alone - (wall_time() - began));
    return c->faults;
}

INLINE char *aligned(char *memory) { return memory + -(uintptr_t)memory % CACHE_LINE; }

int run_team(int team, team_task *task, void *job, size_t scratch_bytes) {
    /* A registered kernel may start another job, while its own still has the memory. */
    static _Thread_local struct {
        bool is_taken;
        char memory[KEPT_SCRATCH + CACHE_LINE];
    } kept;
    if (team == 1 && scratch_bytes <= KEPT_SCRATCH && !kept.is_taken) {
        kept.is_taken = true;
        unsigned faults = perform(task, job, aligned(kept.memory));
        kept.is_taken = false;
        return faults;
    }
    scratch_bytes = round_up(scratch_bytes, CACHE_LINE);
    char *memory = malloc(team * scratch_bytes + CACHE_LINE);
    if (!memory)
        return OUT_OF_MEMORY;
    char *scratch = aligned(memory);
    unsigned faults = team == 1
                          ? perform(task, job, scratch)
                          : run_crew(&(crew){task, job, scratch, scratch_bytes, .size = team});
    free(memory);
    return faults;
}
