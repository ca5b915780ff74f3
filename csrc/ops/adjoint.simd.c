/* Both gradients of h = a * h + b in one pass, against the recurrence's direction.
 *
 * The inputs are the gradient of each result, the gate, and the previous result. The mask marks
 * where the recurrence was reset. */
#include "scan/step/define.h"

enum { GRADIENT, GATE, BEFORE };

/* PASSED is the gradient that goes back through the gate. WILD is set for good once a result has
 * overflowed, or a gradient is so large that the underflow of a float32 result may matter. OF_B and
 * OF_A are not part of the state: they only carry the two gradients from a step to its result. */
enum { PASSED, WILD, OF_B, OF_A };

INLINE state step(state h, element e) {
    vec total = e.input[GRADIENT].part[0] + h.word[PASSED];
    vec of_a = zero_if_missing(e, total * e.input[BEFORE].part[0]);
    mask is_tame = above(splat(0x1p30), magnitude(total)) & is_finite(of_a);
    return (state){{zero_if_missing(e, total * e.input[GATE].part[0]),
                    choose(is_tame, h.word[WILD], splat(1)), total, of_a}};
}

INLINE value result(state h, UNUSED const vec parameter[]) {
    return (value){{h.word[OF_B], h.word[OF_A]}};
}

static const op_traits traits = {.data = 1,
                                 .coefficients = 2,
                                 .outputs = 2,
                                 .formats = FLOATING,
                                 .options = TAKES_DTYPE | TAKES_NAN};

DEFINE_STEP(adjoint, traits, 2, (step, result), .takes_floats = true, .forgets = true);

static const scan_kernels *kernels(UNUSED const scan_job *job) { return &adjoint.common; }

const scan_op PER_ISA(linrec_adjoint) = {
    .name = "linrec_adjoint",
    .traits = &traits,
    .inputs = {{"gradient", NULL}, {"a", NULL}, {"before", NULL}},
    .element_type = floated_integers,
    .identity = zero_of,
    .kernels = kernels,
};
