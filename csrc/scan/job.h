/* A scan, as the binding asks for it. */
#pragma once

#include "array/lines.h"
#include "keys/order.h"
#include "scan/operation.h"
#include "scan/report.h"

/* A way to take lines through kernels: the tree, the plain loop, or windows. */
typedef struct {
    const char *name;
    /* For simplified lines with at least one element. Returns the faults, or OUT_OF_MEMORY. */
    int (*run)(const scan_job *job);
    bool keeps_resets; /* a stream's state has reset flags, so later pushes are segmented too */
} scan_engine;

/* The times of a line's positions: int64, uint64 or float64 in native order. */
typedef struct {
    bool are_real;
    bool has_nat; /* they are NumPy's datetimes or timedeltas, and not plain integers */
    word duration;
    uint64_t age_within, age_below;   /* the greatest integer ages that are <= and < the duration */
    uint64_t half_within, half_below; /* the same for half of it */
} job_times;

struct scan_job {
    const scan_op *op;
    void *context; /* whatever the operation was registered with */
    const scan_kernels *kernels;
    const scan_engine *engine;
    format type, result; /* of the elements after any cast, and of the first output */
    bool is_datetime;    /* the elements are int64 that stand for datetimes or timedeltas */
    bool exclusive, reverse, by_time, is_total, is_compensated;
    nan_policy nan;
    const word *parameters;
    unsigned given_inputs;   /* a bit for each; a setting that is None has none */
    ptrdiff_t initial_pitch; /* if `initial` has every word of a state, the bytes between them */
    char *start;             /* optional: where `out` has room for the start values */
    char *new_result;        /* the memory of `out`, if it has not been touched */
    /* Segment bounds. They are only compared, so no value can lead out of an array. */
    const ptrdiff_t *offsets;
    ptrdiff_t offset_count;
    /* Optional: each position's group, in the order of the indices even with `reverse`. */
    const int32_t *codes;
    ptrdiff_t groups;
    kept_orders *orders; /* optional, and only with codes */
    job_times times;
    /* For a stream: how many elements earlier pushes have brought, and the state that they left. */
    bool is_stream;
    ptrdiff_t position;
    const char *earlier_state;       /* with groups, it may be where the next state goes */
    const int64_t *earlier_ordinals; /* optional: of each group's latest time */
    /* For windows, in place of a state. Each group has one, or one for each line. */
    struct staged_track *tracks;
    ptrdiff_t tracks_per_group;
    plan_report *report; /* optional */
    line_set set;
};

/* The slots after the inputs hold the times, if any, and then every output but the first. */
INLINE slot times_slot(const scan_job *job) { return SLOT_X + inputs_of(job->op->traits); }

INLINE slot output_slot(const scan_job *job, int output) {
    return output ? times_slot(job) + job->by_time + output - 1 : SLOT_OUT;
}

INLINE format result_format(const scan_job *job, int output) {
    if (job->op->traits->results[output] == RESULT_PLACE)
        return job->result;
    if (!gives_int64(job->op->traits, output))
        return job->type;
    return job->op->traits->results[output] == RESULT_FLAG ? FORMAT_BOOL : FORMAT_I64;
}

INLINE bool has_array(const scan_job *job, slot s) {
    return (int)s < slots_of(&job->set) && job->set.arrays[s].data;
}

INLINE bool is_segmented(const scan_job *job) { return has_array(job, SLOT_RESET) || job->offsets; }

INLINE ptrdiff_t result_bytes(const scan_job *job) {
    return count_elements(&job->set) * size_of(job->set.arrays[SLOT_OUT].stored);
}

INLINE bool skips_nans(const scan_job *job) {
    if (job->nan == NAN_PROPAGATE)
        return false;
    for (int k = 0; k < job->op->traits->data; k++)
        if (!is_integer(job->set.arrays[SLOT_X + k].stored))
            return true;
    return job->is_datetime;
}

INLINE word identity_of(const scan_job *job) {
    return job->is_datetime ? word_of(job->op->datetimes.identity) : job->op->identity(job->type);
}

/* What stands in the place of a result that has too few values. */
INLINE word missing_result(const scan_job *job) {
    return job->is_datetime ? word_of(NAT) : is_integer(job->type) ? 0 : NAN;
}

/* The index of a position, counted in scan order from the job's start. A stream that goes backward
 * counts down from -1. */
INLINE int64_t index_at(const scan_job *job, ptrdiff_t at) {
    ptrdiff_t end = job->is_stream ? 0 : space_size(&job->set.along);
    return job->reverse ? end - 1 - (job->position + at) : job->position + at;
}

/* Maps each position to its group's place in a table that has `width` entries for each group. */
typedef struct {
    const int32_t *codes; /* NULL if there are no groups */
    ptrdiff_t step;       /* 1, or -1 in reverse */
    uint32_t last_code;
    ptrdiff_t width;
} group_places;

/* For a job that has groups. Positions then count from `first`, in scan order. */
INLINE group_places places_from(const scan_job *job, ptrdiff_t first, ptrdiff_t width) {
    ptrdiff_t start = job->reverse ? space_size(&job->set.along) - 1 - first : first;
    return (group_places){job->codes + start, job->reverse ? -1 : 1, job->groups - 1, width};
}

/* A code out of range, which only tampering can make, counts as the last. */
INLINE ptrdiff_t place_at(const group_places *p, ptrdiff_t at) {
    uint32_t code = p->codes[at * p->step];
    return (code < p->last_code ? code : p->last_code) * p->width;
}

/* Whether results should use non-temporal stores. `fills_pages` says that one thread writes a whole
 * page at once. */
bool should_bypass_cache(const scan_job *job, bool fills_pages);

/* Runs a job of any size. Returns its faults, or OUT_OF_MEMORY. */
int run_scan(scan_job *job);
