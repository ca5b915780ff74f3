/* Running maxima and minima. Of equal values, the earlier stays. */
#include "ops/order.h"
#include "ops/steps.h"

/* Negated, the comparison is a strict one, which takes one instruction. */
INLINE state earlier_if(mask stays, state a, state b) { return choose_state(~stays, b, a, 1); }

INLINE state max_signed(state a, state b) { return earlier_if(max_signed_stays(a, b), a, b); }
INLINE state min_signed(state a, state b) { return earlier_if(min_signed_stays(a, b), a, b); }
INLINE state max_unsigned(state a, state b) { return earlier_if(max_unsigned_stays(a, b), a, b); }
INLINE state min_unsigned(state a, state b) { return earlier_if(min_unsigned_stays(a, b), a, b); }

INLINE uint64_t max_signed_scalar(uint64_t a, uint64_t b) {
    return (int64_t)b > (int64_t)a ? b : a;
}
INLINE uint64_t min_signed_scalar(uint64_t a, uint64_t b) {
    return (int64_t)b < (int64_t)a ? b : a;
}
INLINE uint64_t max_unsigned_scalar(uint64_t a, uint64_t b) { return b > a ? b : a; }
INLINE uint64_t min_unsigned_scalar(uint64_t a, uint64_t b) { return b < a ? b : a; }

/* greater_of and lesser_of keep an earlier NaN and miss a later one. All ones is a NaN too. */
INLINE state or_nan(vec extreme, state b) {
    return one_part((vec)((mask)extreme | is_nan(b.part[0])));
}
INLINE state max_real(state a, state b) { return or_nan(greater_of(b.part[0], a.part[0]), b); }
INLINE state min_real(state a, state b) { return or_nan(lesser_of(b.part[0], a.part[0]), b); }

/* These pass over NaNs. */
INLINE state max_number(state a, state b) {
    return one_part(choose(is_nan(a.part[0]), b.part[0], greater_of(b.part[0], a.part[0])));
}
INLINE state min_number(state a, state b) {
    return one_part(choose(is_nan(a.part[0]), b.part[0], lesser_of(b.part[0], a.part[0])));
}
INLINE mask max_number_stays(state a, state b) {
    return ~(above(b.part[0], a.part[0]) | is_nan(a.part[0]));
}
INLINE mask min_number_stays(state a, state b) {
    return ~(above(a.part[0], b.part[0]) | is_nan(a.part[0]));
}

#define DEFINE_INTEGER_EXTREME(name, worst, variants)                                              \
    DEFINE_TREE(name, 1, variants, .combine = name, .combine_integers = name##_scalar,             \
                NEUTRAL(integer, worst), UNCHANGED_IF(name##_stays))
#define DEFINE_REAL_EXTREME(name, worst, variants)                                                 \
    DEFINE_TREE(name, 1, INTERLEAVED | FUSED | variants, .combine = name, NEUTRAL(real, worst),    \
                UNCHANGED_IF(name##_stays))

DEFINE_INTEGER_EXTREME(max_signed, INT64_MIN, INTERLEAVED)
DEFINE_INTEGER_EXTREME(min_signed, INT64_MAX, INTERLEAVED)
DEFINE_INTEGER_EXTREME(max_unsigned, 0, NO_VARIANTS)
DEFINE_INTEGER_EXTREME(min_unsigned, -1, NO_VARIANTS)
DEFINE_REAL_EXTREME(max_real, -INFINITY, ALSO_SEGMENTED)
DEFINE_REAL_EXTREME(min_real, INFINITY, ALSO_SEGMENTED)
DEFINE_REAL_EXTREME(max_number, NAN, NO_VARIANTS)
DEFINE_REAL_EXTREME(min_number, NAN, NO_VARIANTS)

typedef struct {
    tree_kernels by_domain[COMPLEX];
    tree_kernels skipping; /* its result is NaN until a number has come */
} extremes;

#define EXTREMES(way)                                                                              \
    {{TREE_KERNELS(way##_signed, .is_exact = true),                                                \
      TREE_KERNELS(way##_unsigned, .is_exact = true), TREE_KERNELS(way##_real, .is_exact = true)}, \
     TREE_KERNELS(way##_number, .is_exact = true, .passes_nans = true)}

static const extremes maxima = EXTREMES(max), minima = EXTREMES(min);

static const scan_kernels *choose_extreme(const extremes *all, const scan_job *job) {
    /* A stream's chunk of integers may follow an earlier chunk that had NaNs to skip. */
    bool skips = (skips_nans(job) || (job->is_stream && job->nan != NAN_PROPAGATE)) &&
                 !is_integer(job->type);
    /* Narrow unsigned integers are in order as signed words too, whose kernels are quicker. */
    domain d = is_integer(job->type) && job->type != FORMAT_U64 ? SIGNED : domain_of(job->type);
    return skips ? &all->skipping.common : &all->by_domain[d].common;
}

static const scan_kernels *maximum(const scan_job *job) { return choose_extreme(&maxima, job); }
static const scan_kernels *minimum(const scan_job *job) { return choose_extreme(&minima, job); }

ORDER_RECORD(cummax, lowest_of, maximum, .traits = &extreme_traits, .algebra = ALGEBRA_MAXIMUM,
             .datetimes = {"mM", NAT, PER_ISA(maximum_steps)}, .steps = PER_ISA(maximum_steps));
ORDER_RECORD(cummin, highest_of, minimum, .traits = &extreme_traits, .algebra = ALGEBRA_MINIMUM,
             .datetimes = {"mM", NAT, PER_ISA(minimum_steps)}, .steps = PER_ISA(minimum_steps));
