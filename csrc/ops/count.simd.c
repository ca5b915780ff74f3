/* How many elements so far are not missing. */
#include "scan/step/define.h"

/* A mask's lanes are -1 or 0. */
INLINE state step(state h, element e) { return (state){{(vec)((ivec)h.word[0] - ~e.missing)}}; }

DEFINE_STEP(count, 1, (step, first_word), .inputs = 1, .counts = true, .takes_floats = true);
DEFINE_STEP(complex_count, 1, (step, first_word), .inputs = 1, .counts = true, .is_complex = true);

static const scan_kernels *kernels(const scan_job *job) {
    return domain_of(job->type) == COMPLEX ? &complex_count.common : &count.common;
}

const scan_op PER_ISA(cumcount) = {
    .name = "cumcount",
    .operand = "x",
    .formats = ANY_FORMAT,
    .element_type = same_type,
    .gives_int64 = true,
    .always_skips = true,
    .identity = zero_of,
    .kernels = kernels,
};
