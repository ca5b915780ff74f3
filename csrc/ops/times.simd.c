/* Sums of durations, and running extremes of any times. NAT behaves as a NaN does. */
#include "ops/times.h"

#include "scan/step/define.h"

/* The last two are masks that stay set. Apart from them a step waits for one addition only. */
enum { SUM, HAS_NAT, HAS_OVERFLOWED };

INLINE state add_duration(state h, element e) {
    vec x = zero_if_missing(e, e.input[0].part[0]), sum = (vec)((uvec)h.word[SUM] + (uvec)x);
    mask has_nat = (mask)h.word[HAS_NAT] | is_nat(x) | is_nat(h.word[SUM]);
    mask wraps = (((ivec)sum ^ (ivec)x) & ((ivec)sum ^ (ivec)h.word[SUM])) >> 63;
    mask overflows = (wraps | is_nat(sum)) & ~has_nat;
    return (state){{sum, (vec)has_nat, (vec)((mask)h.word[HAS_OVERFLOWED] | overflows)}};
}

INLINE mask has_overflowed(state h) { return (mask)h.word[HAS_OVERFLOWED]; }

INLINE value duration(state h, UNUSED const vec parameter[]) {
    mask is_void = (mask)h.word[HAS_NAT] | has_overflowed(h);
    return (value){{choose(is_void, splat(word_of(NAT)), h.word[SUM])}};
}

/* FRESH is 1 until an element has come. */
enum { EXTREME, FRESH };

/* A NAT beats any time, and is not beaten unless NATs are skipped. */
INLINE state take_if(mask beats, state h, element e) {
    mask is_fresh = above(h.word[FRESH], splat(0));
    mask takes = beats | is_fresh | (e.skips_nans & is_nat(h.word[EXTREME]));
    vec extreme = choose(takes & ~e.missing, e.input[0].part[0], h.word[EXTREME]);
    return (state){{extreme, if_missing(e, h.word[FRESH], splat(0))}};
}

/* Less one, NAT wraps to the highest word. */
INLINE state take_later(state h, element e) {
    return take_if((ivec)((uvec)e.input[0].part[0] - 1) > (ivec)((uvec)h.word[EXTREME] - 1), h, e);
}

INLINE state take_earlier(state h, element e) {
    return take_if((ivec)e.input[0].part[0] < (ivec)h.word[EXTREME], h, e);
}

DEFINE_STEP(sums, 3, (add_duration, duration, .is_out_of_range = has_overflowed), .inputs = 1,
            .is_time = true);

/* -0.0 has the bits of NAT. */
#define EXTREME_TRAITS .blank = {-0.0, 1}, .inputs = 1, .is_time = true, .forgets = true
DEFINE_STEP(latest, 2, (take_later, first_word), EXTREME_TRAITS);
DEFINE_STEP(earliest, 2, (take_earlier, first_word), EXTREME_TRAITS);

const scan_kernels *PER_ISA(duration_sum)(UNUSED const scan_job *job) { return &sums.common; }
const scan_kernels *PER_ISA(time_maximum)(UNUSED const scan_job *job) { return &latest.common; }
const scan_kernels *PER_ISA(time_minimum)(UNUSED const scan_job *job) { return &earliest.common; }
