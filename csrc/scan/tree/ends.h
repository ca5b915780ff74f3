/* The two ends of the kernels for rows and columns: reading a block and its cursor, and writing.
 *
 * The last vector of a row, or the only one across fewer columns than it has lanes, may reach into
 * the next run of a dense buffer. Runs go in order, so whatever it spills there is overwritten. */
#pragma once

#include "scan/tree/state.h"

INLINE void store_rounded(operation op, const sink *s, ptrdiff_t at, state result) {
    float *floats = (float *)s->to.data;
    if (op.rule->is_complex)
        store_complex64(floats + 2 * at, result.part[0], result.part[1]);
    else
        store_floats(floats + at, result.part[0]);
}

/* What one row, or one vector of columns, needs of the cursor. */
typedef struct {
    state running, carry;
    bool has_carry;
} lane_cursor;

/* A tile's first group has no running value to join. With a neutral one, it is like any other. */
INLINE bool is_first_group(operation op, const block *b, ptrdiff_t at) {
    return !op.rule->has_neutral && !at && b->position % TILE == 0;
}

INLINE state load_running(operation op, planes from, ptrdiff_t line, bool one_line,
                          bool starts_tile) {
    if (!op.rule->has_neutral || !starts_tile)
        return load_state(from, line, width_of(op), one_line);
    return repeated(op, op.rule->neutral.real);
}

/* Sends local values, `step` items apart, to the sink. It spoils them. */
INLINE void sink_locals(operation op, const sink *s, const lane_cursor *c, ptrdiff_t at,
                        ptrdiff_t step, state values[], int count) {
    if (s->form <= LOCAL_VALUES) {
        UNROLLED (v, count) {
            store_state(s->to, at + v * step, width_of(op), false, values[v]);
        }
        return;
    }
    if (c->has_carry) {
        UNROLLED (v, count) {
            values[v] = join(op, c->carry, values[v]);
        }
    }
    if (op.reads_floats && s->form == RESULT_FLOATS) {
        UNROLLED (v, count) {
            store_rounded(op, s, at + v * step, values[v]);
        }
    } else {
        UNROLLED (v, count) {
            store_state(s->to, at + v * step, op.parts, false, values[v]);
        }
    }
}
