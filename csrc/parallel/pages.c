#include "parallel/pages.h"

#include <sys/mman.h>

#include "parallel/parallel.h"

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

void prefer_huge_pages(UNUSED char *data, UNUSED size_t bytes) {
#ifdef MADV_HUGEPAGE
    /* From the start of its page, so that realloc can still move the whole mapping. */
    size_t lead = (uintptr_t)data % PAGE;
    if (bytes >= 2 * HUGE_PAGE)
        madvise(data - lead, lead + bytes, MADV_HUGEPAGE);
#endif
}
