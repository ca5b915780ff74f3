#define _GNU_SOURCE
#include "parallel/hazards.h"

#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __linux__
#include <link.h>

enum { PF_FORKNOEXEC = 0x40 };

/* The kernel's flags for this process, or 0 where a sandbox hides them. */
static unsigned process_flags(void) {
    char text[512] = "";
    FILE *stat = fopen("/proc/self/stat", "r");
    if (!stat)
        return 0;
    text[fread(text, 1, sizeof text - 1, stat)] = 0;
    fclose(stat);
    const char *after_name = strrchr(text, ')');
    unsigned flags;
    return after_name && sscanf(after_name, ") %*c %*d %*d %*d %*d %*d %u", &flags) == 1 ? flags
                                                                                         : 0;
}

enum { NEITHER, THE_RUNTIME, THIS_LIBRARY };

static int identify(struct dl_phdr_info *library, UNUSED size_t size, UNUSED void *context) {
    for (int k = 0; k < library->dlpi_phnum; k++) {
        uintptr_t start = library->dlpi_addr + library->dlpi_phdr[k].p_vaddr;
        if ((uintptr_t)omp_get_max_threads - start < library->dlpi_phdr[k].p_memsz)
            return THE_RUNTIME;
        if ((uintptr_t)identify - start < library->dlpi_phdr[k].p_memsz)
            return THIS_LIBRARY;
    }
    return NEITHER;
}

bool may_have_lost_team(void) {
    /* Libraries are listed in the order of loading. A runtime that was loaded with this library
     * cannot have had a team yet. */
    if (dl_iterate_phdr(identify, NULL) == THIS_LIBRARY)
        return false;
    unsigned flags = process_flags();
    return !flags || flags & PF_FORKNOEXEC;
}
#else
/* LLVM's runtime, which defines this, starts afresh after a fork. */
bool may_have_lost_team(void) {
#ifdef KMP_VERSION_MAJOR
    return false;
#else
    return true;
#endif
}
#endif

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
