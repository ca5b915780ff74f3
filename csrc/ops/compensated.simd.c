/* Sums of runs that keep what each addition rounds away, so that their error does not grow with the
 * run's length. */
#include "ops/steps.h"

#include "scan/step/define.h"

/* The loss is exact unless the term is larger than the sum, and is then off by no more than the
 * term's own rounding. Beside an infinity it would not be finite, and counts as 0. */
INLINE void add_to(vec *sum, vec *error, vec term) {
    vec total = *sum + term, lost = term - (total - *sum);
    *sum = total;
    *error += zero_where(is_nan(lost - lost), lost);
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

/* The same step, for a skim of one line. An infinity raises a fault, which ends the skim. */
INLINE void skim_line(const step_block *b, bool finds_nans, bool has_streaks) {
    word *restrict sums = plane(b->after, 0), *restrict errors = plane(b->after, 1);
    const source x = b->inputs[0].parts[0];
    const group_places places = b->groups;
    ptrdiff_t place = place_at(&places, 0);
    word sum = sums[place], error = errors[place];
    for (ptrdiff_t at = 0, count = b->count; at < count; at++) {
        if (!has_streaks || __builtin_expect(place_at(&places, at) != place, 0)) {
            sums[place] = sum, errors[place] = error;
            place = place_at(&places, at);
            sum = sums[place], error = errors[place];
        }
        vec item = load_first_word(x.data + at * x.stride);
        word term = (finds_nans ? zero_where(is_nan(item), item) : item)[0], total = sum + term;
        error += term - (total - sum);
        sum = total;
    }
    sums[place] = sum, errors[place] = error;
}

static unsigned real_line(const step_block *b) {
    if (!b->skims || b->flags == FLAGS_IN_BYTES)
        return compensated_reals.line(b);
    if (b->flags == FLAGS_IN_NANS)
        b->has_streaks ? skim_line(b, true, true) : skim_line(b, true, false);
    else
        b->has_streaks ? skim_line(b, false, true) : skim_line(b, false, false);
    return 0;
}

static unsigned real_lanes(const step_block *b) {
    variant v = skimming(variant_of(&compensated_reals_rule, false));
    return b->skims ? run_grouped_block(v, run_groups, b) : compensated_reals.lanes(b);
}

static const step_kernels reals = {{ENGINE_STEP, 4, &reals.common, 2},
                                   &compensated_reals_rule.traits,
                                   .lanes = real_lanes,
                                   .line = real_line,
                                   .show = compensated_reals_show,
                                   .may_lack = compensated_reals_may_lack};

const scan_kernels *PER_ISA(compensated_sum_steps)(const scan_job *job) {
    return domain_of(job->type) == COMPLEX ? &compensated_complexes.common : &reals.common;
}
