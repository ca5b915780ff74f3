#include "parallel/pages.h"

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
