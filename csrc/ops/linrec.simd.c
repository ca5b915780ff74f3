/* h = a * h + b. Until an element has come the state is fresh, and the gate has no effect.
 * A missing element counts as a = 1 and b = 0. */
#include "scan/step/define.h"

enum { B, A };

/* A fresh h is -0.0 and meets a gate of +0.0, so the sum has the bits of b. */
enum { H, FRESH };

INLINE vec unless_fresh(vec fresh, vec v) { return (vec)((mask)v & equal(fresh, splat(0))); }

INLINE state real_step(state h, element e) {
    vec next = unless_fresh(h.word[FRESH], e.input[A].part[0]) * h.word[H] + e.input[B].part[0];
    return (state){{if_missing(e, unless_fresh(h.word[FRESH], h.word[H]), next)}};
}

INLINE value real_result(state h, UNUSED const vec parameter[]) {
    return (value){{unless_fresh(h.word[FRESH], h.word[H])}};
}

enum { RE, IM, COMPLEX_FRESH };

INLINE state complex_step(state h, element e) {
    const vec *a = e.input[A].part, *b = e.input[B].part;
    mask begun = equal(h.word[COMPLEX_FRESH], splat(0));
    vec re = choose(begun, a[RE] * h.word[RE] - a[IM] * h.word[IM] + b[RE], b[RE]);
    vec im = choose(begun, a[RE] * h.word[IM] + a[IM] * h.word[RE] + b[IM], b[IM]);
    return (state){{if_missing(e, h.word[RE], re), if_missing(e, h.word[IM], im)}};
}

INLINE value complex_result(state h, UNUSED const vec parameter[]) {
    return (value){{h.word[RE], h.word[IM]}};
}

static const op_traits traits = {.data = 1,
                                 .coefficients = 1,
                                 .outputs = 1,
                                 .formats = FLOATING | COMPLEXES,
                                 .options = TAKES_ALL};

DEFINE_STEP(real_linrec, traits, 2, (real_step, real_result), .blank = {-0.0, 1},
            .takes_floats = true, .fuses_rows = true, .forgets = true,
            .faults = FAULT_OVERFLOW | FAULT_INVALID);
DEFINE_STEP(complex_linrec, traits, 3, (complex_step, complex_result), .blank = {0, 0, 1},
            .is_complex = true, .forgets = true, .faults = FAULT_OVERFLOW | FAULT_INVALID);

static const scan_kernels *kernels(const scan_job *job) {
    return domain_of(job->type) == COMPLEX ? &complex_linrec.common : &real_linrec.common;
}

const scan_op PER_ISA(linrec) = {
    .name = "linrec",
    .traits = &traits,
    .inputs = {{"b", NULL}, {"a", NULL}},
    .element_type = floated_integers,
    .identity = zero_of,
    .kernels = kernels,
    .algebra = ALGEBRA_RECURRENCE,
};
