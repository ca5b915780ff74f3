#include "scan/job.h"

#include "array/passes.h"
#include "parallel/parallel.h"

/* Start values are written for this many lines at a time. */
enum { START_LINES = 128, START_PITCH = START_LINES + PLANE_SLACK };

bool should_bypass_cache(const scan_job *job, bool fills_pages) {
    /* The operating system has just cleared a new page, so that page is in the cache
     * already. */
    return outgrows_cache(result_bytes(job)) && !is_in_place(&job->set) &&
           !(job->new_result && fills_pages);
}

/* Writes `initial`, or the identity, for a set of lines that each have one position. */
static unsigned start_task(void *argument, char *scratch) {
    const scan_job *job = argument;
    const line_set *set = &job->set;
    planes values = {(word *)scratch, START_PITCH};
    char *staging = (char *)plane(values, 2);
    bundling b = {false, set->across.rank - 1, START_LINES};
    unsigned faults = 0;
    for (ptrdiff_t index = 0, bundles = count_bundles(set, &b); index < bundles; index++) {
        view views[SLOTS];
        slice s = {0, 1, view_bundle(set, &b, index, views), false};
        passes()->fill(values.data, identity_of(job), s.lines);
        passes()->fill(plane(values, 1), 0, s.lines);
        if (has_array(job, SLOT_INITIAL))
            read_cast_slice(&views[SLOT_INITIAL], &s, values, staging);
        faults |= write_slice(&views[SLOT_OUT], &s, values, widest_of(job->result), false, staging);
    }
    return faults;
}

int run_scan(scan_job *job) {
    line_set *set = &job->set;
    if (!space_size(&set->across))
        return 0;
    ptrdiff_t length = space_size(&set->along);
    if (job->reverse && length)
        reverse_lines(set);
    simplify_lines(set);
    int faults = length ? job->engine->run(job) : 0;
    if (!job->start || faults == OUT_OF_MEMORY)
        return faults;

    /* The start values are written last, since their place may overlap an input. */
    set->arrays[SLOT_OUT].data = job->start;
    set->along.rank = 0;
    space_extend(&set->along, 1);
    return faults | run_team(1, start_task, job, 4 * START_PITCH * sizeof(word));
}
