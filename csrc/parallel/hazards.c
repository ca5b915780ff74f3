#include "parallel/hazards.h"

#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/platform.h"

/* LLVM's runtime, which defines this, starts afresh after a fork. On Linux a program built with it
 * may still meet libgomp, if another library has loaded that. */
bool may_have_lost_team(void) {
#if defined(KMP_VERSION_MAJOR) && !defined(__linux__)
    return false;
#else
    return may_predate_a_fork((void (*)(void))omp_get_max_threads);
#endif
}

/* The bytes that a variable tells the runtime to give each stack, or 0. */
static size_t stack_setting(const char *variable) {
    const char *text = getenv(variable);
    if (!text)
        return 0;
    int shift = strpbrk(text, "gG") ? 30 : strpbrk(text, "mM") ? 20 : strpbrk(text, "bB") ? 0 : 10;
    return strtoull(text, NULL, 10) << shift;
}

static void *pass_gate(void *gate) {
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

bool has_room_for_threads(int count) {
    /* It tries more threads than it needs: they count against a limit for a moment after they end,
     * and other processes may be starting theirs. */
    int wanted = 2 * count + 2, started = 0;
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes))
        return false;
    /* A size that is refused leaves the default, as in the runtime. */
    pthread_attr_setstacksize(
        &attributes, larger(stack_setting("OMP_STACKSIZE"), stack_setting("GOMP_STACKSIZE")));
    pthread_t *threads = malloc(wanted * sizeof *threads);
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&gate);
    while (threads && started < wanted &&
           !pthread_create(&threads[started], &attributes, pass_gate, &gate))
        started++;
    pthread_mutex_unlock(&gate);
    for (int k = 0; k < started; k++)
        pthread_join(threads[k], NULL);
    free(threads);
    pthread_attr_destroy(&attributes);
    return started == wanted;
}
#endif
