/* Sums of runs that keep what each addition rounds away, so that their error does not grow with the
 * run's length. */
#include "ops/steps.h"

#include "scan/step/define.h"

/* Knuth's two-sum. Beside an infinity the error would be NaN, and counts as 0. */
INLINE void add_to(vec *sum, vec *error, vec term) {
    vec total = *sum + term, taken = total - *sum;
    vec lost = (*sum - (total - taken)) + (term - taken);
    *sum = total;
    *error += zero_where(is_nan(lost), lost);
}

/* An error of zero must not change the sign of a zero. */
INLINE vec corrected(vec sum, vec error) {
    return choose(equal(error, splat(0)), sum, sum + error);
}

/* The sum of each part, and then the error of each. */
INLINE state add_parts(int parts, state h, element e) {
    UNROLLED (p, parts)
        add_to(&h.word[p], &h.word[parts + p], zero_if_missing(e, e.input[0].part[p]));
    return h;
}

INLINE state add_real(state h, element e) { return add_parts(1, h, e); }
INLINE state add_complex(state h, element e) { return add_parts(2, h, e); }

INLINE value real_sum(state h, UNUSED const vec parameter[]) {
    return (value){{corrected(h.word[0], h.word[1])}};
}

INLINE value complex_sum(state h, UNUSED const vec parameter[]) {
    return (value){{corrected(h.word[0], h.word[2]), corrected(h.word[1], h.word[3])}};
}

DEFINE_GROUPED_STEP(compensated_reals, total_traits, 2, (add_real, real_sum), .blank = {-0.0},
                    .faults = FAULT_OVERFLOW | FAULT_INVALID, .takes_floats = true);
DEFINE_GROUPED_STEP(compensated_complexes, total_traits, 4, (add_complex, complex_sum),
                    .blank = {-0.0, -0.0}, .faults = FAULT_OVERFLOW | FAULT_INVALID,
                    .is_complex = true);

const scan_kernels *PER_ISA(compensated_sum_steps)(const scan_job *job) {
    return job->type == FORMAT_C128 ? &compensated_complexes.common : &compensated_reals.common;
}
