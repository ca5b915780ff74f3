#define _GNU_SOURCE
#include "base/platform.h"

#include <stdlib.h>

#ifdef _WIN32
#include <malloc.h>
#include <pthread.h>

void *allocate_aligned(size_t bytes) { return _aligned_malloc(bytes, CACHE_LINE); }
void free_aligned(void *memory) { _aligned_free(memory); }
bool populate_pages(UNUSED char *first, UNUSED size_t bytes) { return false; }
void advise_huge_pages(UNUSED char *first, UNUSED size_t bytes) {}
int count_cpus(void) { return pthread_num_processors_np(); }
bool on_fork(UNUSED void (*before)(void), UNUSED void (*in_child)(void)) { return true; }
bool may_predate_a_fork(UNUSED void (*function)(void)) { return false; }

#else
#include <pthread.h>
#include <unistd.h>

/* macOS has aligned_alloc only from 10.15. */
void *allocate_aligned(size_t bytes) {
    void *memory;
    return posix_memalign(&memory, CACHE_LINE, bytes) ? NULL : memory;
}

void free_aligned(void *memory) { free(memory); }

bool on_fork(void (*before)(void), void (*in_child)(void)) {
    return !pthread_atfork(before, NULL, in_child);
}

#ifdef __linux__
#include <link.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

/* Wheels are built with headers from before Linux 5.14. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

bool populate_pages(char *first, size_t bytes) {
    /* malloc often hands out pages that are there already. To populate those again would take as
     * long as to scan them, so one page is asked on behalf of all. */
    unsigned char is_resident = 0;
    mincore(first + (bytes / 2 & -PAGE), 1, &is_resident);
    return is_resident & 1 || !madvise(first, bytes, MADV_POPULATE_WRITE);
}

void advise_huge_pages(char *first, size_t bytes) { madvise(first, bytes, MADV_HUGEPAGE); }

int count_cpus(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) ? larger(1, sysconf(_SC_NPROCESSORS_ONLN))
                                                          : CPU_COUNT(&allowed);
}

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

enum { NEITHER, THE_OTHER, THIS_LIBRARY };

static int identify(struct dl_phdr_info *library, UNUSED size_t size, void *function) {
    for (int k = 0; k < library->dlpi_phnum; k++) {
        uintptr_t start = library->dlpi_addr + library->dlpi_phdr[k].p_vaddr;
        if ((uintptr_t)function - start < library->dlpi_phdr[k].p_memsz)
            return THE_OTHER;
        if ((uintptr_t)identify - start < library->dlpi_phdr[k].p_memsz)
            return THIS_LIBRARY;
    }
    return NEITHER;
}

bool may_predate_a_fork(void (*function)(void)) {
    /* Libraries are listed in the order of loading. */
    if (dl_iterate_phdr(identify, (void *)function) == THIS_LIBRARY)
        return false;
    unsigned flags = process_flags();
    return !flags || flags & PF_FORKNOEXEC;
}

#else
bool populate_pages(UNUSED char *first, UNUSED size_t bytes) { return false; }
void advise_huge_pages(UNUSED char *first, UNUSED size_t bytes) {}
int count_cpus(void) { return larger(1, sysconf(_SC_NPROCESSORS_ONLN)); }
bool may_predate_a_fork(UNUSED void (*function)(void)) { return true; }
#endif
#endif
