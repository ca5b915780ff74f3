/* A missing element takes the latest value. The step only selects, so any type keeps its bits. */
#include "scan/step/define.h"

enum { LIMIT };

/* REACH is how many more elements the value may fill. It stops at -1, so that a speculative state
 * can become equal to the true one. */
enum { REACH, VALUE, IMAGINARY };

INLINE state step(state h, element e) {
    vec reach = if_missing(e, greater_of(h.word[REACH] - 1, splat(-1)), e.parameter[LIMIT]);
    /* A value that is out of reach is forgotten, so that two states become equal in a long gap. The
     * element takes its place, and so stays as it is. */
    e.missing &= at_most(splat(1), h.word[REACH]);
    return (state){{reach, if_missing(e, h.word[VALUE], e.input[0].part[0]),
                    if_missing(e, h.word[IMAGINARY], e.input[0].part[1])}};
}

INLINE value result(state h, UNUSED const vec parameter[]) {
    return (value){{h.word[VALUE], h.word[IMAGINARY]}};
}

INLINE mask lacks(state h, UNUSED const vec parameter[]) { return above(splat(0), h.word[REACH]); }

static const op_traits traits = {
    .data = 1, .outputs = 1, .results = {RESULT_FILLED}, .formats = ANY_FORMAT};

DEFINE_STEP(fill, traits, 2, (step, result, lacks), .blank = {-1}, .takes_floats = true,
            .shows_lacks = true, .forgets = true);
DEFINE_STEP(complex_fill, traits, 3, (step, result, lacks), .blank = {-1}, .is_complex = true,
            .forgets = true);
DEFINE_STEP(datetime_fill, traits, 2, (step, result, lacks), .blank = {-1}, .is_datetime = true,
            .forgets = true);

static const scan_kernels *datetime_kernels(UNUSED const scan_job *job) {
    return &datetime_fill.common;
}

static const scan_kernels *kernels(const scan_job *job) {
    return domain_of(job->type) == COMPLEX ? &complex_fill.common : &fill.common;
}

const scan_op PER_ISA(ffill) = {
    .name = "ffill",
    .traits = &traits,
    .inputs = {{"x", NULL}},
    .parameters = {{"limit", PARAMETER_CAPACITY, NULL}},
    .element_type = same_type,
    .identity = nan_of,
    .kernels = kernels,
    .datetimes = {"mM", NAT, datetime_kernels},
};
