/* The two ends of the kernels for rows and columns: reading a block and its frontier, and writing.
 *
 * The last vector of a row, or the only one across fewer columns than it has lanes, may reach into
 * the next stretch of a dense buffer. Stretches go in order, so whatever it spills there is
 * overwritten. */
#pragma once

#include "scan/tree/state.h"

INLINE void store_rounded(variant v, const sink *s, ptrdiff_t at, state result) {
    float *floats = (float *)s->to.data;
    if (v.rule->is_complex)
        store_complex64(floats + 2 * at, result.part[0], result.part[1]);
    else
        store_floats(floats + at, result.part[0]);
}

/* What one row, or one vector of columns, needs of the frontier. */
typedef struct {
    state running, carry;
    bool has_carry;
} lane_frontier;

/* Whether an octet has no running value to join, as at the start of a tile. A rule with a neutral
 * value joins that instead, and needs no special case. */
INLINE bool is_first_octet(variant v, const block *b, ptrdiff_t at) {
    return !v.rule->has_neutral && !at && b->position % TILE == 0;
}

INLINE state load_running(variant v, planes from, ptrdiff_t line, bool one_line, bool starts_tile) {
    if (!v.rule->has_neutral || !starts_tile)
        return load_state(from, line, width_of(v), one_line);
    return repeated(v, v.rule->neutral.real);
}

/* Sends local values to the sink, `step` items apart. It may overwrite `values`. */
INLINE void sink_locals(variant v, const sink *s, const lane_frontier *f, ptrdiff_t at,
                        ptrdiff_t step, state values[], int count) {
    if (s->form <= LOCAL_VALUES) {
        UNROLLED (i, count) {
            store_state(s->to, at + i * step, width_of(v), false, values[i]);
        }
        return;
    }
    if (f->has_carry) {
        UNROLLED (i, count) {
            values[i] = join(v, f->carry, values[i]);
        }
    }
    if (v.reads_floats && s->form == RESULT_FLOATS) {
        UNROLLED (i, count) {
            store_rounded(v, s, at + i * step, values[i]);
        }
    } else {
        UNROLLED (i, count) {
            store_state(s->to, at + i * step, v.parts, false, values[i]);
        }
    }
}
