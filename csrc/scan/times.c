#include "scan/times.h"

#include <stdlib.h>

#include "base/control.h"
#include "parallel/parallel.h"
#include "scan/segments.h"

enum { CHECKED_TILE = 4096 };

static bool begins_segment(const scan_job *job, ptrdiff_t at) {
    if (!is_segmented(job))
        return false;
    ptrdiff_t lines = has_own_segments(job) ? space_size(&job->set.across) : 1;
    for (ptrdiff_t line = 0; line < lines; line++) {
        view views[SLOTS];
        word spare[2][2 * PLANE_SLACK] = {0}, staging[2 * PLANE_SLACK];
        char flag;
        view_line(&job->set, line, views);
        read_resets(job, views, &(slice){at, 1, 1, false}, &flag,
                    (planes){spare[0], 2 * PLANE_SLACK}, (char *)staging);
        if (!flag)
            return false;
    }
    return true;
}

/* Checks the positions [first, end). `latest` has each group's ordinal before them. */
INLINE int check_ordinals(const scan_job *job, timeline t, ptrdiff_t first, ptrdiff_t end,
                          int64_t *latest, bool is_grouped, ptrdiff_t *disorder) {
    bool has_nat = job->times.has_nat;
    group_places groups = is_grouped ? places_from(job, 0, 1) : (group_places){0};
    int64_t before = *latest;
    for (ptrdiff_t at = first; at < end; at++) {
        int64_t ordinal = ordinal_at(&t, at);
        if (is_missing_time(&t, has_nat, ordinal))
            return FAULT_MISSING_TIME;
        if (is_grouped) {
            int64_t *own = latest + place_at(&groups, at);
            before = *own, *own = ordinal;
        }
        if (__builtin_expect(ordinal < before, 0) && !begins_segment(job, at))
            return *disorder = at, FAULT_DISORDER;
        before = ordinal;
    }
    return 0;
}

static int check_line(const scan_job *job, ptrdiff_t *disorder) {
    timeline t = timeline_of(job);
    ptrdiff_t groups = job->codes ? job->groups : 1, length = space_size(&job->set.along);
    int64_t *latest = malloc(groups * sizeof *latest);
    if (!latest)
        return OUT_OF_MEMORY;
    for (ptrdiff_t group = 0; group < groups; group++)
        latest[group] = job->earlier_ordinals ? job->earlier_ordinals[group] : INT64_MIN;
    int faults = job->codes ? check_ordinals(job, t, 0, length, latest, true, disorder)
                            : check_ordinals(job, t, 0, length, latest, false, disorder);
    free(latest);
    return faults;
}

typedef struct {
    work_queue tiles;
    const scan_job *job;
} shared_check;

static int64_t latest_earlier_ordinal(const scan_job *job) {
    int64_t latest = INT64_MIN;
    for (ptrdiff_t k = 0; job->earlier_ordinals && k < (job->codes ? job->groups : 1); k++)
        latest = larger(latest, job->earlier_ordinals[k]);
    return latest;
}

/* Takes all the positions as one group. */
static unsigned checking_task(void *argument, UNUSED char *scratch) {
    shared_check *check = argument;
    const scan_job *job = check->job;
    timeline t = timeline_of(job);
    ptrdiff_t length = space_size(&job->set.along);
    unsigned faults = 0;
    for (work_share share = {0}; !faults && queue_next(&check->tiles, &share);) {
        ptrdiff_t first = share.index * CHECKED_TILE, end = smaller(first + CHECKED_TILE, length);
        int64_t before = first ? ordinal_at(&t, first - 1) : latest_earlier_ordinal(job);
        faults = check_ordinals(job, t, first, end, &before, false, &(ptrdiff_t){0});
    }
    return faults;
}

/* Times that are in order as a whole are so in every group, and threads can find that out. */
static bool is_in_order_as_a_whole(const scan_job *job) {
    ptrdiff_t length = space_size(&job->set.along);
    int team = team_for(length);
    /* A reset ends a segment only for the group of its own position. */
    if (team == 1 || (job->codes && is_segmented(job)))
        return false;
    shared_check check = {.job = job};
    queue_init(&check.tiles, divide_up(length, CHECKED_TILE), team);
    return !run_team(team, checking_task, &check, 0);
}

int check_times(const scan_job *job) {
    return !job->by_time || is_in_order_as_a_whole(job) ? 0 : check_line(job, &(ptrdiff_t){0});
}

ptrdiff_t find_disorder(const scan_job *job) {
    ptrdiff_t at = 0;
    check_line(job, &at);
    return at;
}
