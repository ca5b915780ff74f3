/* Joins the carry to local values, as a pass of its own. */
#pragma once

#include "scan/tree/ends.h"

/* Takes `count` vectors of local values, each `step` words and `sink_step` items further on. */
INLINE void carry_along(operation op, const block *b, state carry, ptrdiff_t from, ptrdiff_t step,
                        ptrdiff_t to, ptrdiff_t sink_step, ptrdiff_t count, bool rounds) {
    UNROLL_BY(2)
    for (ptrdiff_t i = 0; i < count; i++) {
        state result = join(op, carry, load_state(b->local, from + i * step, width_of(op), false));
        if (rounds)
            store_rounded(op, &b->sink, to + i * sink_step, result);
        else
            store_state(b->sink.to, to + i * sink_step, op.parts, false, result);
    }
}

INLINE void carry_variant(operation op, const block *given, const cursor *c, bool rounds) {
    const block b = *given;
    ptrdiff_t lines = b.slice.lines, count = b.slice.count;
    for (ptrdiff_t line = 0; b.slice.by_rows && line < lines; line++)
        carry_along(op, &b, load_state(c->carry, line, op.parts, true), line * count, LANES,
                    line * b.sink.run_step, LANES, divide_up(count, LANES), rounds);
    for (ptrdiff_t done = 0; !b.slice.by_rows && done < lines; done += LANES) {
        ptrdiff_t line = smaller(done, last_vector(lines));
        carry_along(op, &b, load_state(c->carry, line, op.parts, false), line, lines, line,
                    b.sink.run_step, count, rounds);
    }
}

INLINE void add_carry(operation op, const block *b, const cursor *c) {
    bool rounds = b->sink.form == RESULT_FLOATS;
    if (b->segmented && HAS_VARIANT(op.variants, FUSED, true) && rounds)
        carry_variant(with_segments(op, true), b, c, true);
    else if (b->segmented)
        carry_variant(with_segments(op, true), b, c, false);
    else if (HAS_VARIANT(op.variants, FUSED, false) && rounds)
        carry_variant(op, b, c, true);
    else
        carry_variant(op, b, c, false);
}
