/* log(sum(exp(x))), one element after another. */
#include "ops/logsumexp.h"
#include "ops/steps.h"
#include "scan/step/define.h"

/* Before the first element the sum is 0, and the peak is the start value. */
enum { PEAK, SUM };

static vec lifted(vec peak) {
    vec sum;
    lift_vectors((word *)&peak, (word *)&sum, 1);
    return sum;
}

static vec emitted(vec peak, vec sum) {
    emit_vectors((word *)&peak, (word *)&sum, 1, above(sum, splat(0)) | is_nan(sum));
    return peak;
}

INLINE state step(state h, element e) {
    mask is_fresh = equal(h.word[SUM], splat(0));
    if (__builtin_expect(any(is_fresh), 0))
        h.word[SUM] = choose(is_fresh, lifted(h.word[PEAK]), h.word[SUM]);
    vec x = if_missing(e, splat(-INFINITY), e.input[0].part[0]);
    return (state){{greater_of(x, h.word[PEAK]), joined_sum(h.word, (vec[]){x, lifted(x)})}};
}

INLINE value result(state h, UNUSED const vec parameter[]) {
    return (value){{emitted(h.word[PEAK], h.word[SUM])}};
}

DEFINE_GROUPED_STEP(log_sums, log_sum_traits, 2, (step, result), .blank = {-INFINITY});

const scan_kernels *PER_ISA(log_sum_steps)(UNUSED const scan_job *job) { return &log_sums.common; }
