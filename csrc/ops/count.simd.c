/* How many elements so far are not missing. */
#include "scan/step/define.h"

/* A mask's lanes are -1 or 0. */
INLINE state step(state h, element e) { return (state){{(vec)((ivec)h.word[0] - ~e.missing)}}; }

static const op_traits traits = {.data = 1,
                                 .outputs = 1,
                                 .results = {RESULT_INTEGER},
                                 .formats = ANY_FORMAT,
                                 .options = TAKES_EXCLUSIVE};

DEFINE_STEP(count, traits, 1, (step, first_word), .takes_floats = true);
DEFINE_STEP(complex_count, traits, 1, (step, first_word), .is_complex = true);

static const scan_kernels *kernels(const scan_job *job) {
    return domain_of(job->type) == COMPLEX ? &complex_count.common : &count.common;
}

const scan_op PER_ISA(cumcount) = {
    .name = "cumcount",
    .traits = &traits,
    .inputs = {{"x", NULL}},
    .element_type = same_type,
    .identity = zero_of,
    .kernels = kernels,
    .algebra = ALGEBRA_COUNT,
};
