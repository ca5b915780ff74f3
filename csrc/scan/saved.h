/* A stream's state: planes with a word for each line. The latest results come first, unrounded,
 * and then whatever the engine needs to go on. */
#pragma once

#include "base/move.h"
#include "scan/job.h"

INLINE int state_planes(const scan_job *job) {
    return parts_of(job->result) + job->kernels->saved_planes;
}

INLINE pace pace_of_saved(const scan_job *job, const view *saved) {
    return (pace){space_size(&job->set.across) * sizeof(word), saved->line_stride};
}

INLINE pace pace_of_planes(planes p) { return (pace){p.pitch * sizeof(word), sizeof(word)}; }

/* Reads the engine's planes for a bundle from the earlier state, which is laid out as the next. */
INLINE void restore_state(const scan_job *job, const view views[], ptrdiff_t lines, planes to) {
    const view *saved = &views[SLOT_STATE];
    pace apart = pace_of_saved(job, saved);
    const char *from = job->earlier_state + (saved->array.data - job->set.arrays[SLOT_STATE].data);
    move()->copy((char *)to.data, pace_of_planes(to), from + parts_of(job->result) * apart.outer,
                 apart, job->kernels->saved_planes, lines, sizeof(word));
}

INLINE void save_state(const scan_job *job, const view views[], ptrdiff_t lines, planes results,
                       planes state) {
    const view *saved = &views[SLOT_STATE];
    pace apart = pace_of_saved(job, saved);
    int parts = parts_of(job->result);
    move()->copy(saved->array.data, apart, (char *)results.data, pace_of_planes(results), parts,
                 lines, sizeof(word));
    move()->copy(saved->array.data + parts * apart.outer, apart, (char *)state.data,
                 pace_of_planes(state), job->kernels->saved_planes, lines, sizeof(word));
}
