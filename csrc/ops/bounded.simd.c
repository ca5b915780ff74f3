/* h = min(max(h + x, lower), upper). */
#include "scan/step/define.h"

enum { X, LOWER, UPPER };

INLINE state real_step(state h, element e) {
    vec sum = h.word[0] + zero_if_missing(e, e.input[X].part[0]);
    vec clipped = lesser_of(e.input[UPPER].part[0], greater_of(e.input[LOWER].part[0], sum));
    return (state){{if_missing(e, h.word[0], clipped)}};
}

/* A sum that wraps around has passed any bound on that side. `flip` makes unsigned words compare as
 * signed ones. */
INLINE state integer_step(state h, element e, int64_t flip, bool may_fall) {
    vec x = e.input[X].part[0], lower = e.input[LOWER].part[0], upper = e.input[UPPER].part[0];
    vec sum = (vec)((uvec)h.word[0] + (uvec)x);
    ivec before = (ivec)h.word[0] ^ flip, after = (ivec)sum ^ flip;
    mask falls = may_fall ? (ivec)x >> 63 : (mask){0}, wraps = (after < before) ^ falls;
    mask is_low = (wraps & falls & is_given(e, LOWER)) | (~wraps & (after < ((ivec)lower ^ flip)));
    mask is_high =
        (wraps & ~falls & is_given(e, UPPER)) | (~wraps & (after > ((ivec)upper ^ flip)));
    return (state){{if_missing(e, h.word[0], choose(is_high, upper, choose(is_low, lower, sum)))}};
}

INLINE state signed_step(state h, element e) { return integer_step(h, e, 0, true); }
INLINE state rising_step(state h, element e) { return integer_step(h, e, 0, false); }
INLINE state unsigned_step(state h, element e) { return integer_step(h, e, INT64_MIN, false); }

static const op_traits traits = {.data = 1,
                                 .settings = 2,
                                 .outputs = 1,
                                 .formats = ORDERED & ~(1 << FORMAT_BOOL),
                                 .options = TAKES_ALL};

DEFINE_STEP(real_bounded, traits, 1, (real_step, first_word), .forgets = true, .takes_floats = true,
            .fuses_rows = true, .faults = FAULT_OVERFLOW | FAULT_INVALID);
DEFINE_STEP(signed_bounded, traits, 1, (signed_step, first_word), .forgets = true);
DEFINE_STEP(rising_bounded, traits, 1, (rising_step, first_word), .forgets = true);
DEFINE_STEP(unsigned_bounded, traits, 1, (unsigned_step, first_word), .forgets = true);

static const scan_kernels *kernels(const scan_job *job) {
    const step_kernels *by_domain[] = {&signed_bounded, &unsigned_bounded, &real_bounded};
    /* A uint64 step is exact even where the state is signed. */
    bool rises = job->type == FORMAT_I64 && job->set.arrays[SLOT_X].stored == FORMAT_U64;
    return rises ? &rising_bounded.common : &by_domain[domain_of(job->type)]->common;
}

static format element_type(format given, setting_types bounds) {
    if (!is_integer(given))
        return given;
    return bounds.any_floating ? FORMAT_F64 : bounds.any_signed ? FORMAT_I64 : widest_of(given);
}

static const char *objection(word *const bounds[], ptrdiff_t count, format wide) {
    int64_t flip = wide == FORMAT_U64 ? INT64_MIN : 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        word lower = bounds[0][i], upper = bounds[1][i];
        if (is_integer(wide) ? (bits_of(lower) ^ flip) > (bits_of(upper) ^ flip)
                             : !(lower <= upper))
            return "lower must not exceed upper";
    }
    return NULL;
}

const scan_op PER_ISA(bounded_cumsum) = {
    .name = "bounded_cumsum",
    .traits = &traits,
    .inputs = {{"x", NULL}, {"lower", lowest_of}, {"upper", highest_of}},
    .element_type = element_type,
    .identity = zero_of,
    .kernels = kernels,
    .objection = objection,
};
