#include "ops/logsumexp.h"
#include "ops/steps.h"
#include "scan/tree/define.h"

INLINE mask on_one_level(state a, state b) {
    return equal(levels_apart(a.part[0], b.part[0]), splat(0));
}

INLINE state combine_on_one_level(state a, state b) {
    return (state){{greater_of(b.part[0], a.part[0]), a.part[1] + b.part[1]}};
}

INLINE state add_sums(state a, state b) {
    return (state){{greater_of(b.part[0], a.part[0]), joined_sum(a.part, b.part)}};
}

static void lift(planes states, ptrdiff_t count) {
    ptrdiff_t i = 0;
    for (; i + BATCH * LANES <= count; i += BATCH * LANES)
        lift_vectors(states.data + i, plane(states, 1) + i, BATCH);
    for (; i < count; i += LANES)
        lift_vectors(states.data + i, plane(states, 1) + i, 1);
}

static void emit(planes states, ptrdiff_t count) {
    ptrdiff_t i = 0;
    for (; i + BATCH * LANES <= count; i += BATCH * LANES)
        emit_vectors(states.data + i, plane(states, 1) + i, BATCH, ~(mask){0});
    for (; i < count; i += LANES)
        emit_vectors(states.data + i, plane(states, 1) + i, 1, first_lanes(count - i));
}

DEFINE_TREE(log_sum, 2, INTERLEAVED, .combine = add_sums, .allows_shortcut = on_one_level,
            .shortcut = combine_on_one_level)

extern const scan_op PER_ISA(cummax);

static const scan_kernels *kernels(const scan_job *job) {
    static const tree_kernels sums =
        TREE_KERNELS(log_sum, .lift = lift, .emit = emit, .extra_cost = 6, .lasting_nan_part = 1);
    /* A lone element is its own log-sum-exp, as it is its own maximum. */
    bool is_lone = space_size(&job->set.along) == 1 && !has_array(job, SLOT_INITIAL) &&
                   !job->is_stream && !skips_nans(job);
    return is_lone ? PER_ISA(cummax).kernels(job) : &sums.common;
}

const scan_op PER_ISA(logcumsumexp) = {
    .name = "logcumsumexp",
    .traits = &log_sum_traits,
    .inputs = {{"x", NULL}},
    .element_type = floated_integers,
    .identity = lowest_of,
    .kernels = kernels,
    .algebra = ALGEBRA_LOG_SUM,
    .steps = PER_ISA(log_sum_steps),
};
