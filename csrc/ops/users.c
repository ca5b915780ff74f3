#include "ops/users.h"

#include <string.h>

#include "base/control.h"
#include "scan/step/plan.h"

static void aim_at_flags(loop_block *to, const step_block *b) {
    static const char none[WIDEST_BUNDLE];
    bool has_flags = b->flags == FLAGS_IN_BYTES;
    to->gaps = has_flags ? b->gaps + b->first_flag : none;
    to->resets = has_flags ? b->resets + b->first_flag : none;
    to->flag_pitch = has_flags ? b->flag_pitch : 0;
    to->finds_nans = has_flags && b->finds_nans;
    to->keeps_nans = b->keeps_nans;
}

static void aim_at_states(loop_block *to, const step_block *b, int words) {
    static const int32_t only_code;
    for (int k = 0; b->before.data != b->after.data && k < words; k++)
        memcpy(plane(b->after, k), plane(b->before, k), b->lines * sizeof(word));
    group_places places = b->groups.codes ? b->groups : (group_places){.codes = &only_code};
    to->states = b->after.data, to->state_pitch = b->after.pitch;
    to->codes = places.codes, to->code_step = places.step;
    to->last_code = places.last_code, to->width = places.width;
}

static users_loop *choose_loop(const users_step *s, const users_loops *loops, const step_block *b) {
    bool is_plain = b->flags == FLAGS_NONE && !(b->skims && s->step.has_opaque_result);
    if (b->lines == 4 && is_plain && !b->groups.codes)
        return loops->plain_four;
    if (b->lines > 1)
        return is_plain ? loops->plain_lanes : loops->lanes;
    return b->groups.codes ? loops->grouped_line : is_plain ? loops->plain_line : loops->line;
}

static unsigned run_loop(const step_block *b) {
    const users_step *s = users_step_of(b->job->op);
    users_run *run = b->job->context;
    if (atomic_load_explicit(&run->outcome, memory_order_relaxed))
        return FAULT_RAISED;
    word trace[MAX_WORDS + MAX_OPERANDS];
    loop_block block;
    block.count = b->count, block.lines = b->lines;
    block.exclusive = b->exclusive, block.skims = b->skims;
    block.trace = trace;
    aim_at_flags(&block, b);
    aim_at_states(&block, b, s->step.words);
    for (int k = 0; k < s->traits.data; k++)
        block.inputs[k] = b->inputs[k].parts[0];
    /* No fault ever waits, so that plane can take the results of the step's other records. */
    word *unwanted = plane(b->after, s->step.words);
    for (int k = 0; k < s->results; k++)
        block.results[k] = (source){(char *)unwanted, 0};
    for (int k = 0; k < s->traits.outputs; k++)
        block.results[s->first_result + k] = b->results[k].parts[0];

    int outcome = choose_loop(s, run->loops, b)(&block), none = NOTHING_RAISED;
    if (s->results > s->traits.outputs)
        memset(unwanted, 0, b->lines * sizeof(word));
    if (outcome && !b->is_speculative &&
        atomic_compare_exchange_strong(&run->outcome, &none, outcome))
        memcpy(run->trace, trace, sizeof trace);
    return outcome ? FAULT_RAISED : 0;
}

/* A stream keeps no result, since the state that it would come from may never be shown. */
static void show_nothing(planes results, UNUSED planes states, ptrdiff_t lines,
                         UNUSED const scan_job *job) {
    memset(results.data, 0, lines * sizeof(word));
}

static bool never(void) { return false; }

static const scan_kernels *kernels(const scan_job *job) {
    return &users_step_of(job->op)->kernels.common;
}

void complete_users_step(users_step *s) {
    s->traits.formats = FLOATING;
    s->traits.options = TAKES_ALL;
    s->step.op = &s->traits;
    s->step.max_inputs = MAX_OPERANDS, s->step.max_outputs = MAX_OUTPUTS;
    s->step.is_opaque = true;
    s->kernels = s->grouped =
        (step_kernels){{ENGINE_STEP, s->step.words + 1, &s->grouped.common, s->step.words},
                       &s->step,
                       .lanes = run_loop,
                       .line = run_loop,
                       .show = show_nothing,
                       .may_lack = never};
    s->grouped.common.saved_planes++;
    s->record.traits = &s->traits;
    s->record.element_type = floated_integers;
    s->record.identity = zero_of;
    s->record.kernels = kernels;
    s->record.is_users = true;
    s->record.has_sequel = s->first_result + s->traits.outputs < s->results;
}
