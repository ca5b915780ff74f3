#include "parallel/runtime.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/platform.h"

/* A thread that cannot start is left out of the team. */
static void run_on_plain_threads(int team, thread_main *member, void *argument) {
    pthread_t *threads = malloc(team * sizeof *threads);
    int started = 0;
    while (threads && started < team - 1 &&
           !pthread_create(&threads[started], NULL, member, argument))
        started++;
    member(argument);
    while (started)
        pthread_join(threads[--started], NULL);
    free(threads);
}

#ifdef _OPENMP
#include <omp.h>

#include "parallel/hazards.h"

static bool is_trusted;

/* The runtime keeps a team's threads for the next team, unless a smaller one ends them, perhaps
 * another library's. So each thread counts its own departure, and we know when new ones must
 * start. */
static pthread_key_t membership;
static atomic_uint departures;

typedef struct {
    int size;
    unsigned departures;
} kept_team;

static _Thread_local kept_team last_team;

bool has_openmp(void) { return true; }
int available_cpus(void) { return omp_get_num_procs(); }
int runtime_threads(void) { return smaller(omp_get_max_threads(), omp_get_thread_limit()); }

static void depart(UNUSED void *value) { departures++; }
static void dismiss_team(void) { omp_pause_resource_all(omp_pause_soft); }

/* The team is dismissed before each fork. If a fork may have happened before this library was
 * loaded, plain threads are used instead of the runtime. */
void runtime_init(void) {
    is_trusted = !may_have_lost_team() && !pthread_key_create(&membership, depart) &&
                 on_fork(dismiss_team, NULL);
}

void run_on_threads(int team, int usual_team, thread_main *member, void *argument) {
    /* libgomp ends the threads that a team leaves out, so a small team is padded to the usual
     * size. */
    int size = is_trusted ? smaller(larger(team, usual_team), omp_get_thread_limit()) : 0;
    kept_team *kept = &last_team;
    if (!kept->size || kept->departures != departures)
        *kept = (kept_team){1, departures};
    if (!size || (size > kept->size && !has_room_for_threads(size - kept->size))) {
        run_on_plain_threads(team, member, argument);
        return;
    }
#pragma omp parallel num_threads(size)
    {
        if (omp_get_thread_num())
            pthread_setspecific(membership, &membership);
        else
            kept->size = omp_get_num_threads();
        member(argument);
    }
}

#else
bool has_openmp(void) { return false; }
void runtime_init(void) {}

int available_cpus(void) { return count_cpus(); }

int runtime_threads(void) {
    const char *setting = getenv("OMP_NUM_THREADS");
    long threads = setting ? strtol(setting, NULL, 10) : 0;
    return threads > 0 ? smaller(threads, MAX_THREADS) : MAX_THREADS;
}

void run_on_threads(int team, UNUSED int usual_team, thread_main *member, void *argument) {
    run_on_plain_threads(team, member, argument);
}
#endif
