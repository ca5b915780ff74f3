#include "scan/scan.h"

#include <math.h>

#include "isa/isa.h"
#include "parallel/parallel.h"
#include "scan/chain.h"
#include "simd/control.h"

const scan_kernels *kernels_for(scan_kind kind, format type) {
    return isa->scan[kind][domain_of(type)];
}

static word highest_of(format f) {
    if (!is_integer(f))
        return INFINITY;
    int unused_bits = f == FORMAT_BOOL ? 63 : 64 - 8 * size_of(f) + (domain_of(f) == SIGNED);
    return word_of((int64_t)(UINT64_MAX >> unused_bits));
}

static word lowest_of(format f) {
    if (!is_integer(f))
        return -INFINITY;
    return f == FORMAT_BOOL || domain_of(f) == UNSIGNED ? 0 : word_of(~bits_of(highest_of(f)));
}

word identity_of(scan_kind kind, format type) {
    switch (kind) {
    case SCAN_PRODUCT: return is_integer(type) ? word_of(1) : 1;
    case SCAN_MAX:
    case SCAN_ARGMAX:
    case SCAN_LOGSUMEXP: return lowest_of(type);
    case SCAN_MIN:
    case SCAN_ARGMIN: return highest_of(type);
    default: return 0;
    }
}

static void reverse_lines(line_set *set) {
    for (int d = 0; d < set->along.rank; d++) {
        dimension *dim = &set->along.dims[d];
        for (int k = 0; k < SLOT_INITIAL; k++) {
            if (set->arrays[k].data)
                set->arrays[k].data += (dim->size - 1) * dim->stride[k];
            dim->stride[k] = -dim->stride[k];
        }
    }
}

static bool is_stream(const scan_job *job) {
    return job->set.arrays[SLOT_STATE_IN].data || job->set.arrays[SLOT_STATE_OUT].data;
}

/* Turns to the variant of the scan that suits this job. */
static void specialise(scan_job *job, scan_setup *s) {
    bool is_real = !is_integer(job->type);
    if (s->finds_nans && is_real && (job->kind == SCAN_MAX || job->kind == SCAN_MIN)) {
        /* An extreme that skips NaNs is itself NaN until a number has come. */
        job->kind = job->kind == SCAN_MAX ? SCAN_FMAX : SCAN_FMIN;
        s->filler[0] = NAN;
        s->finds_nans = job->nan == NAN_KEEP;
    } else if (job->kind == SCAN_SUM && is_real && job->type != widest_of(job->type)) {
        job->kind = SCAN_NARROW_SUM;
    } else if (job->kind == SCAN_LOGSUMEXP && s->length == 1 &&
               !job->set.arrays[SLOT_INITIAL].data && !is_stream(job)) {
        /* A lone element is its own log-sum-exp, as it is its own maximum. */
        job->kind = SCAN_MAX;
    }
}

/* Finds the passes and buffers that this job can do without. */
static void choose_shortcuts(scan_setup *s) {
    const scan_job *job = s->job;
    const operand *x = &job->set.arrays[SLOT_X], *out = &job->set.arrays[SLOT_OUT];
    const scan_kernels *k = s->kernels;
    bool fuses = k->fuses_floats && !s->marks_gaps;
    s->reads_floats = fuses && !s->has_gaps && fits_floats(x);
    s->writes_floats = fuses && !(s->segmented && job->exclusive) &&
                       out->stored == floats_of(job->type) && !is_lossy(out);
    s->reads_words = is_wide(x) && !s->has_gaps && !k->lift;
    s->writes_words = k->kept == 1 && !s->marks_gaps && is_wide(out) &&
                      is_integer(out->stored) == is_integer(job->type);
    s->writes_through = !s->plan.streaming && !job->exclusive && !is_in_place(&job->set);
    const operand *gate = &job->set.arrays[SLOT_GATE];
    bool casts_may_fault = is_lossy(x) || (gate->data && is_lossy(gate));
    s->can_settle = !s->segmented && !is_stream(job) && !casts_may_fault;
    bool is_exact = is_integer(job->type) || (SCAN_MAX <= job->kind && job->kind <= SCAN_ARGMIN);
    s->is_one_tile = is_exact && !s->plan.chained && !is_stream(job);
}

static void set_up(scan_setup *s, scan_job *job) {
    const operand *arrays = job->set.arrays;
    word identity = identity_of(job->kind, job->type);
    s->job = job;
    s->length = space_size(&job->set.along);
    s->start[0] = s->filler[0] = identity;
    s->start[1] = s->filler[1] = 0;
    s->finds_nans = job->nan != NAN_PROPAGATE && !is_integer(arrays[SLOT_X].stored);
    s->indexed = is_indexed(job->kind);
    s->segmented = is_segmented(job);
    specialise(job, s);
    s->has_gaps = s->finds_nans || arrays[SLOT_MASK].data;
    s->marks_gaps = s->finds_nans && job->nan == NAN_KEEP;
    s->kernels = kernels_for(job->kind, job->type);
    s->plan = plan_scan(job);
    choose_shortcuts(s);
}

typedef struct {
    const scan_setup *setup;
    work_queue bundles;
} bundle_job;

static unsigned bundle_task(void *argument, char *scratch) {
    bundle_job *job = argument;
    worker w;
    worker_init(&w, job->setup, scratch);
    for (work_share share = {0}; queue_next(&job->bundles, &share);) {
        enter_bundle(&w, share.index);
        scan_range(&w, 0, job->setup->length);
        leave_bundle(&w);
    }
    if (job->setup->plan.streaming)
        finish_streaming();
    return w.faults;
}

int run_scan(scan_job *job) {
    operand out = job->set.arrays[SLOT_OUT];
    if (job->reverse)
        reverse_lines(&job->set);
    simplify_lines(&job->set);
    scan_setup setup;
    set_up(&setup, job);
    const scan_plan *plan = &setup.plan;

    if (job->out_is_new && plan->streaming)
        touch_pages(out.data, setup.length * space_size(&job->set.across) * size_of(out.stored),
                    plan->team);
    if (plan->chained)
        return run_chained(&setup);
    bundle_job shared = {.setup = &setup};
    queue_init(&shared.bundles, plan->bundles, plan->team);
    return run_team(plan->team, bundle_task, &shared, worker_scratch_bytes(&setup));
}
