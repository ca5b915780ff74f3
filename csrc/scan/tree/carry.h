/* Joins the carry to local values, as a pass of its own. */
#pragma once

#include "scan/tree/ends.h"

/* Takes `count` vectors of local values, each `step` words and `sink_step` items further on. */
INLINE void carry_along(variant v, const block *b, state carry, ptrdiff_t from, ptrdiff_t step,
                        ptrdiff_t to, ptrdiff_t sink_step, ptrdiff_t count, bool rounds) {
    UNROLL_BY(2)
    for (ptrdiff_t i = 0; i < count; i++) {
        state result = join(v, carry, load_state(b->local, from + i * step, width_of(v), false));
        if (rounds)
            store_rounded(v, &b->sink, to + i * sink_step, result);
        else
            store_state(b->sink.to, to + i * sink_step, v.parts, false, result);
    }
}

INLINE void carry_variant(variant v, const block *given, const frontier *f, bool rounds) {
    const block b = *given;
    ptrdiff_t lines = b.slice.lines, count = b.slice.count;
    for (ptrdiff_t line = 0; b.slice.by_rows && line < lines; line++)
        carry_along(v, &b, load_state(f->carry, line, v.parts, true), line * count, LANES,
                    line * b.sink.step, LANES, divide_up(count, LANES), rounds);
    for (ptrdiff_t done = 0; !b.slice.by_rows && done < lines; done += LANES) {
        ptrdiff_t line = smaller(done, last_vector(lines));
        carry_along(v, &b, load_state(f->carry, line, v.parts, false), line, lines, line,
                    b.sink.step, count, rounds);
    }
}

INLINE void add_carry(variant v, const block *b, const frontier *f) {
    bool rounds = b->sink.form == RESULT_FLOATS;
    if (b->segmented && HAS_VARIANT(v.variants, FUSED, true) && rounds)
        carry_variant(with_segments(v, true), b, f, true);
    else if (b->segmented)
        carry_variant(with_segments(v, true), b, f, false);
    else if (HAS_VARIANT(v.variants, FUSED, false) && rounds)
        carry_variant(v, b, f, true);
    else
        carry_variant(v, b, f, false);
}
