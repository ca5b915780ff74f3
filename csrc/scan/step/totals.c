/* The blocks go through the kernels as in a scan, but their results stay in a buffer. Segments go
 * as groups, a few at a time, so short ones cost little and threads can share one line. */
#include "scan/step/totals.h"

#include <string.h>

#include "base/control.h"
#include "parallel/parallel.h"
#include "scan/step/block.h"
#include "scan/step/groups.h"
#include "scan/times.h"

enum { PIECES_PER_THREAD = 4 };

typedef struct {
    step_plan plan;
    const ptrdiff_t *offsets;
    bool makes_codes;         /* the kernels are for groups, and the call has no keys */
    ptrdiff_t runs, pieces;   /* a piece is the runs of a bundle that a thread takes at a time */
    ptrdiff_t strides[SLOTS]; /* from run to run, in the scan's order */
    work_queue queue;
} totals;

/* Where a run begins among the positions, both in the scan's order. Another thread may have changed
 * the offsets since they were checked. */
INLINE ptrdiff_t start_of(const totals *t, ptrdiff_t run) {
    ptrdiff_t length = t->plan.length;
    if (!t->offsets)
        return run ? length : 0;
    bool reverse = t->plan.job->reverse;
    ptrdiff_t bound = smaller(larger(t->offsets[reverse ? t->runs - run : run], 0), length);
    return reverse ? length - bound : bound;
}

static bool is_empty(const totals *t, ptrdiff_t run) {
    return (t->offsets || !t->plan.length) && start_of(t, run) >= start_of(t, run + 1);
}

/* Gives each position of [first, end) the number of its run, less `base`. It starts from `run`, and
 * returns the last that it reaches. It may write CODES_AT_ONCE more. */
enum { CODES_AT_ONCE = 32 };

static ptrdiff_t number_positions(const totals *t, int32_t *codes, ptrdiff_t first, ptrdiff_t end,
                                  ptrdiff_t run, ptrdiff_t base) {
    for (ptrdiff_t at = first;; run++) {
        ptrdiff_t stop = run + 1 < t->runs ? smaller(larger(start_of(t, run + 1), at), end) : end;
        for (; at < stop; at += CODES_AT_ONCE)
            for (int k = 0; k < CODES_AT_ONCE; k++)
                codes[at - first + k] = run - base;
        if ((at = stop) == end)
            return run;
    }
}

/* A kernel tells from the order of the codes which way the indices go. */
static void turn_round(int32_t *codes, ptrdiff_t count) {
    for (int32_t *last = codes + count - 1; codes < last; codes++, last--) {
        int32_t first = *codes;
        *codes = *last, *last = first;
    }
}

/* Returns false if it `skims`, and has met a fault. */
static bool fold_runs(const totals *t, worker *w, int32_t *codes, ptrdiff_t first_run,
                      ptrdiff_t runs, bool skims) {
    (is_grouped(&t->plan) ? start_groups : start_states)(w);
    bool is_whole = !t->offsets;
    ptrdiff_t at = is_whole ? 0 : start_of(t, first_run), run = first_run;
    ptrdiff_t end = is_whole ? t->plan.length : start_of(t, first_run + runs);
    for (ptrdiff_t next; at < end; at = next) {
        next = smaller(at + w->count, end);
        if (t->makes_codes)
            run = number_positions(t, codes, at, next, run, first_run);
        if (t->makes_codes && t->plan.job->reverse)
            turn_round(codes, next - at);
        if (!skims || w->troubled)
            step_range(w, at, next);
        else if (!skim_range(w, at, next))
            return false;
        if (t->plan.marks_nulls) {
            load_flags(w);
            mark_nulls(w);
        }
    }
    return true;
}

/* Some runs of a bundle, whose states lie `width` words apart from the code `first` on. */
typedef struct {
    planes states;
    ptrdiff_t width, first;
    slice slice; /* among all the runs */
} shown_runs;

/* A state's results and their flags are what an exclusive scan gives the next element, which here
 * is masked. With one result and no flag, `show` is quicker. */
static void show_results(worker *w, int32_t *codes, const shown_runs *r) {
    static const word zeros[WIDEST_BUNDLE + PLANE_SLACK];
    const step_plan *plan = w->plan;
    const step_kernels *kernels = (const step_kernels *)plan->kernels->common.grouped;
    const slice *s = &r->slice;
    memset(w->missing, 0, slice_size(s));
    if (r->width == s->lines && !kernels->may_lack() && !plan->traits->is_opaque &&
        plan->outputs == 1) {
        kernels->show(w->results, planes_at(r->states, r->first * r->width), slice_size(s),
                      plan->job);
        return;
    }
    for (ptrdiff_t at = 0; at < s->count; at++)
        codes[at] = r->first + at;
    memset(w->gaps, 1, slice_size(s));
    memset(w->resets, 0, slice_size(s));
    step_block b = {.count = s->count,
                    .lines = s->lines,
                    .before = r->states,
                    .after = r->states,
                    .job = plan->job,
                    .flags = FLAGS_IN_BYTES,
                    .exclusive = true,
                    .identity = plan->identity,
                    .skips_nans = plan->job->nan != NAN_PROPAGATE,
                    .groups = {codes, 1, r->first + s->count - 1, r->width},
                    .flag_pitch = s->lines,
                    .gaps = w->gaps,
                    .resets = w->resets,
                    .missing = w->missing};
    for (int k = 0; k < plan->inputs; k++)
        b.inputs[k] = (step_items){.parts = {{(char *)zeros, 0}, {(char *)zeros, 0}}};
    for (int k = 0; k < plan->outputs; k++)
        for (int p = 0; p < 2; p++)
            b.results[k].parts[p] = dense_source(s, plane(w->results, 2 * k + p), sizeof(word));
    w->faults |= (s->lines == 1 ? kernels->line : kernels->lanes)(&b);
}

static void set_result(worker *w, ptrdiff_t item, word value) {
    plane(w->results, 0)[item] = value;
    plane(w->results, 1)[item] = 0;
}

/* Amends the results of the runs that have no values, and their flags. */
static void show_lacks(const totals *t, worker *w, const shown_runs *r) {
    const scan_job *job = t->plan.job;
    result_kind kind = job->op->traits->results[0];
    bool shows_nulls = has_array(job, SLOT_MISSING) && job->op->algebra != ALGEBRA_COUNT;
    bool may_lack = t->plan.traits->marks_fresh || t->plan.marks_nulls || kind == RESULT_FILLED;
    for (ptrdiff_t at = 0; at < r->slice.count; at++) {
        bool has_no_rows = is_empty(t, r->slice.first + at);
        for (ptrdiff_t line = 0; (may_lack || has_no_rows) && line < r->slice.lines; line++) {
            ptrdiff_t item = at * r->slice.lines + line, place = (r->first + at) * r->width + line;
            bool is_fresh = t->plan.traits->marks_fresh && plane(r->states, 1)[place] != 0;
            if (is_fresh && kind == RESULT_INDEX)
                set_result(w, item, word_of(job->is_stream ? NO_INDEX : -1));
            else if (is_fresh || (kind == RESULT_FILLED && w->missing[item]))
                set_result(w, item, missing_result(job)), w->missing[item] = true;
            else if (has_no_rows && job->op->algebra == ALGEBRA_SUM &&
                     !has_array(job, SLOT_INITIAL))
                set_result(w, item, t->plan.identity); /* a sum starts from -0.0 */
            w->missing[item] |= shows_nulls && (has_no_rows || is_all_null(w, place));
        }
    }
}

static void write_totals(const totals *t, worker *w, const slice *s) {
    const scan_job *job = t->plan.job;
    for (int k = -has_array(job, SLOT_MISSING); k < t->plan.outputs; k++) {
        view out = w->views[k < 0 ? SLOT_MISSING : output_slot(job, k)];
        dimension room;
        space along = space_of_line(&room, t->runs, out.slot, t->strides[out.slot]);
        out.along = &along;
        if (k < 0)
            write_items(&out, s, w->missing, false);
        else
            w->faults |= write_slice(&out, s, planes_from(w->results, 2 * k),
                                     widest_of(result_format(job, k)), false, w->staging);
    }
}

static void run_piece(const totals *t, worker *w, int32_t *codes, ptrdiff_t piece) {
    const step_plan *plan = &t->plan;
    bool has_groups = is_grouped(plan);
    ptrdiff_t most = has_groups ? plan->job->groups : 1;
    ptrdiff_t first_run = piece * most, runs = smaller(most, t->runs - first_run);
    /* Faults are rare, so it is cheaper to start again than to save the states before each block.
     */
    if (!fold_runs(t, w, codes, first_run, runs, true))
        fold_runs(t, w, codes, first_run, runs, false);
    if (has_groups)
        end_groups(w);
    shown_runs r = {.states = has_groups ? w->groups.states : w->states,
                    .width = has_groups ? w->groups.width : 0};
    for (; r.first < runs; r.first += w->count) {
        r.slice =
            (slice){first_run + r.first, smaller(w->count, runs - r.first), w->slice.lines, false};
        show_results(w, codes, &r);
        show_lacks(t, w, &r);
        write_totals(t, w, &r.slice);
    }
}

static int32_t *lay_out(worker *w, const step_plan *plan, arena *a) {
    step_worker_init(w, plan, &plan->bundling, plan->count, a);
    return (int32_t *)take_bytes(a, (plan->count + CODES_AT_ONCE) * sizeof(int32_t));
}

/* Not inlined, so that its worker has left the stack before the job starts. */
static __attribute__((noinline)) size_t scratch_bytes(const step_plan *plan) {
    worker unused;
    arena a = {0};
    lay_out(&unused, plan, &a);
    return a.used * sizeof(word);
}

static unsigned totals_task(void *argument, char *scratch) {
    totals *t = argument;
    worker w;
    int32_t *codes = lay_out(&w, &t->plan, &(arena){(word *)scratch, 0});
    w.groups.codes = t->makes_codes ? codes : NULL;
    for (work_share share = {0}; queue_next(&t->queue, &share);) {
        view_lines(&w, share.index % t->plan.bundles);
        run_piece(t, &w, codes, share.index / t->plan.bundles);
    }
    report_usage(&w);
    return w.faults;
}

/* Segments are met in the scan's order, but a group's code does not depend on that. */
static void aim_outputs(totals *t, scan_job *job, bool turns_lines) {
    line_set *set = &job->set;
    for (int k = -has_array(job, SLOT_MISSING); k < job->op->traits->outputs; k++) {
        slot s = k < 0 ? SLOT_MISSING : output_slot(job, k);
        ptrdiff_t stride = t->strides[s] = set->along.dims[0].stride[s];
        if (turns_lines && job->offsets)
            set->arrays[s].data += (t->runs - 1) * stride, t->strides[s] = -stride;
        if (turns_lines)
            set->along.dims[0].stride[s] = 0;
    }
}

/* A piece has about as many states as a block has elements, or fewer if threads would be idle. */
static void plan_totals(totals *t, scan_job *job) {
    static const int32_t stand_in;
    step_plan *plan = &t->plan;
    ptrdiff_t length = job->set.along.dims[0].size;
    t->offsets = job->offsets, job->offsets = NULL;
    t->makes_codes = !job->codes && job->kernels->grouped == job->kernels;
    if (t->makes_codes)
        job->codes = &stand_in, job->groups = 1;
    job->set.along.dims[0].size = larger(length, 1);
    plan_steps(plan, job);
    plan->length = length;
    plan->team = team_for_steps(plan);
    if (t->offsets) {
        ptrdiff_t pieces = divide_up(PIECES_PER_THREAD * (plan->team - 1) + 1, plan->bundles);
        job->groups =
            smaller(divide_up(STEP_BLOCK, plan->bundling.lines), divide_up(t->runs, pieces));
    }
    t->pieces = t->offsets ? divide_up(t->runs, job->groups) : 1;
    plan->team = smaller(plan->team, t->pieces * plan->bundles);
}

int run_totals(scan_job *job) {
    totals t;
    line_set *set = &job->set;
    bool has_elements = space_size(&set->along), turns_lines = job->reverse && has_elements;
    t.runs = job->codes ? job->groups : job->offsets ? job->offset_count - 1 : 1;
    if (!t.runs || !space_size(&set->across))
        return 0;
    aim_outputs(&t, job, turns_lines);
    if (turns_lines)
        reverse_lines(set);
    space_sort(&set->across);
    space_merge(&set->across);
    int refusal = has_elements ? check_times(job) : 0;
    if (refusal)
        return refusal;
    plan_totals(&t, job);
    if (job->report) {
        REPORT(job->report, t, pieces);
        REPORT(job->report, t.plan, team);
    }
    queue_init(&t.queue, t.pieces * t.plan.bundles, t.plan.team);
    return run_team(t.plan.team, totals_task, &t, scratch_bytes(&t.plan));
}
