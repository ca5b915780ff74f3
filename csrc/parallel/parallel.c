#define _GNU_SOURCE
#include "parallel/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include "base/control.h"

enum {
    WORK_PER_THREAD = 1 << 16,
    CACHE_BYTES = 16 << 20,
    SHARES_PER_THREAD = 8,
    SPINS_BEFORE_YIELD = 256,
    SMALL_SCRATCH = 6 << 10, /* on the stack, of which a Python thread may have only 32 KiB */
};

static atomic_int chosen_threads, cpu_quota = MAX_THREADS;
static atomic_bool eager;
static _Thread_local bool alone;

/* False when teams must be made of plain threads. */
static bool openmp_is_safe;

#ifdef _OPENMP
bool has_openmp(void) { return true; }
static int available_cpus(void) { return omp_get_num_procs(); }
static int runtime_threads(void) { return smaller(omp_get_max_threads(), omp_get_thread_limit()); }

/* Whether this process is a fork that has not called exec: Linux's PF_FORKNOEXEC. */
static bool is_fork(void) {
    char text[512] = "";
    FILE *stat = fopen("/proc/self/stat", "r");
    if (!stat)
        return false;
    text[fread(text, 1, sizeof text - 1, stat)] = 0;
    fclose(stat);
    const char *after_name = strrchr(text, ')');
    unsigned flags;
    return after_name && sscanf(after_name, ") %*c %*d %*d %*d %*d %*d %u", &flags) == 1 &&
           flags & 0x40;
}

static void dismiss_team(void) { omp_pause_resource_all(omp_pause_soft); }

/* libgomp waits forever for a team that a fork has left behind. So the team is dismissed before
 * each fork; and where the fork came before this library did, the runtime is not used. */
void parallel_init(void) {
    openmp_is_safe = !is_fork() && pthread_atfork(dismiss_team, NULL, NULL) == 0;
}
#else
bool has_openmp(void) { return false; }
void parallel_init(void) {}

static int available_cpus(void) {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    return larger(1, sysconf(_SC_NPROCESSORS_ONLN));
}

static int runtime_threads(void) {
    const char *setting = getenv("OMP_NUM_THREADS");
    long threads = setting ? strtol(setting, NULL, 10) : 0;
    return threads > 0 ? smaller(threads, MAX_THREADS) : MAX_THREADS;
}
#endif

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
    return wanted < 2 ? 1 : smaller(wanted, thread_count());
}

int team_that_can_wait(int team) {
    return eager || team == 1 ? team : smaller(team, usable_cpus());
}

bool outgrows_cache(ptrdiff_t bytes) { return eager || bytes >= CACHE_BYTES; }

void queue_init(work_queue *queue, ptrdiff_t count, int team) {
    atomic_init(&queue->next, 0);
    queue->count = count;
    queue->grain = team == 1 ? count : larger(1, count / (team * SHARES_PER_THREAD));
}

typedef struct {
    team_task *task;
    void *job;
    char *scratch;
    size_t scratch_bytes;
    int size;
    atomic_int joined;
    atomic_uint faults;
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
        c->faults |= perform(c->task, c->job, c->scratch + member * c->scratch_bytes);
    }
    return NULL;
}

static void run_crew(crew *c) {
#ifdef _OPENMP
    if (openmp_is_safe) {
        /* libgomp ends the threads that a team leaves out, so small teams bring them along. */
#pragma omp parallel num_threads(larger(c->size, smaller(thread_count(), usable_cpus())))
        join_crew(c);
        return;
    }
#else
    (void)openmp_is_safe;
#endif
    pthread_t threads[MAX_THREADS];
    int started = 0;
    while (started < c->size - 1 && pthread_create(&threads[started], NULL, join_crew, c) == 0)
        started++;
    join_crew(c);
    while (started)
        pthread_join(threads[--started], NULL);
}

int run_team(int team, team_task *task, void *job, size_t scratch_bytes) {
    if (team == 1 && scratch_bytes <= SMALL_SCRATCH) {
        _Alignas(CACHE_LINE) char scratch[SMALL_SCRATCH];
        return perform(task, job, scratch);
    }
    scratch_bytes = round_up(scratch_bytes, CACHE_LINE);
    char *memory = malloc(team * scratch_bytes + CACHE_LINE);
    if (!memory)
        return OUT_OF_MEMORY;
    char *scratch = memory + -(uintptr_t)memory % CACHE_LINE;
    unsigned faults;
    if (team == 1) {
        faults = perform(task, job, scratch);
    } else {
        crew c = {task, job, scratch, scratch_bytes, team, 0, 0};
        run_crew(&c);
        faults = c.faults;
    }
    free(memory);
    return faults;
}

void wait_for_turn(atomic_ptrdiff_t *turn, ptrdiff_t ticket) {
    for (size_t spins = 0; atomic_load_explicit(turn, memory_order_acquire) != ticket; spins++) {
        if (spins < SPINS_BEFORE_YIELD)
            spin_pause();
        else
            sched_yield();
    }
}

void touch_range(char *data, ptrdiff_t bytes, bool downward) {
    /* The compiler must not see that this writes back what it has read. */
    volatile char nothing = 0;
    for (ptrdiff_t at = 0; at < bytes; at += PAGE)
        __atomic_fetch_or(data + (downward ? bytes - 1 - at : at), nothing, __ATOMIC_RELAXED);
}

typedef struct {
    work_queue huge_pages;
    char *data;
    ptrdiff_t bytes, lead;
} touch_job;

static unsigned touch_task(void *argument, UNUSED char *scratch) {
    touch_job *job = argument;
    for (work_share page = {0}; queue_next(&job->huge_pages, &page);) {
        ptrdiff_t start = page.index * HUGE_PAGE - job->lead,
                  stop = smaller(start + HUGE_PAGE, job->bytes);
        for (ptrdiff_t at = larger(start, 0); at < stop; at += PAGE)
            job->data[at] = 0;
    }
    return 0;
}

void touch_pages(char *data, ptrdiff_t bytes, int team) {
    touch_job job = {.data = data, .bytes = bytes, .lead = (uintptr_t)data % HUGE_PAGE};
    queue_init(&job.huge_pages, divide_up(job.lead + bytes, HUGE_PAGE), team);
    run_team(team, touch_task, &job, 0);
}
