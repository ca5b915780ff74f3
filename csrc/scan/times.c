#include "scan/times.h"

#include <stdlib.h>

#include "base/control.h"
#include "parallel/parallel.h"
#include "scan/segments.h"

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

/* `latest` has an ordinal for each group. */
INLINE int check_ordinals(const scan_job *job, timeline t, int64_t *latest, bool is_grouped,
                          ptrdiff_t *disorder) {
    ptrdiff_t length = space_size(&job->set.along);
    bool has_nat = job->times.has_nat;
    group_places groups = is_grouped ? places_from(job, 0, 1) : (group_places){0};
    int64_t before = *latest;
    for (ptrdiff_t at = 0; at < length; at++) {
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
    ptrdiff_t groups = job->codes ? job->groups : 1;
    int64_t *latest = malloc(groups * sizeof *latest);
    if (!latest)
        return OUT_OF_MEMORY;
    for (ptrdiff_t group = 0; group < groups; group++)
        latest[group] = job->earlier_ordinals ? job->earlier_ordinals[group] : INT64_MIN;
    int faults = job->codes ? check_ordinals(job, t, latest, true, disorder)
                            : check_ordinals(job, t, latest, false, disorder);
    free(latest);
    return faults;
}

int check_times(const scan_job *job) { return job->by_time ? check_line(job, &(ptrdiff_t){0}) : 0; }

ptrdiff_t find_disorder(const scan_job *job) {
    ptrdiff_t at = 0;
    check_line(job, &at);
    return at;
}
