/* Rows of float32, transposed in registers on their way to the step and back. They are so quick to
 * read that a pass through a buffer would cost a short step half as much time again. */
#pragma once

#include "base/transpose.h"
#include "scan/step/loops.h"

enum { SIDE = SQUARE_BYTES / sizeof(float) };

/* Moves SIDE positions from `at`, of as many rows as there are lanes. */
INLINE void move_floats(float columns[SIDE][LANES], source rows, ptrdiff_t at, bool is_reversed,
                        bool outward) {
    char *lowest =
        (char *)rows.data + (is_reversed ? 1 - SIDE - at : at) * (ptrdiff_t)sizeof(float);
    ptrdiff_t step = (is_reversed ? -1 : 1) * (ptrdiff_t)sizeof columns[0];
    UNROLLED (square, LANES / SIDE) {
        char *column = (char *)&columns[is_reversed ? SIDE - 1 : 0][square * SIDE];
        char *row = lowest + square * SIDE * rows.run_stride;
        if (outward)
            transpose_square(row, rows.run_stride, column, step, sizeof(float));
        else
            transpose_square(column, step, row, rows.run_stride, sizeof(float));
    }
}

INLINE void run_float_rows_one_way(variant v, const step_block *given, bool is_reversed) {
    const step_block b = *given;
    element e = with_parameters(b.parameters);
    state h = load_state(v, b.before, 0);
    for (ptrdiff_t at = 0; at < b.count; at += SIDE) {
        vec inputs[MAX_INPUTS][SIDE];
        float columns[SIDE][LANES];
        UNROLLED (k, v.inputs) {
            if (k && b.inputs[k].is_fixed) {
                UNROLLED (i, SIDE)
                    inputs[k][i] = load_bytes(b.inputs[k].parts[0].data);
            } else {
                move_floats(columns, b.inputs[k].parts[0], at, is_reversed, false);
                UNROLLED (i, SIDE)
                    inputs[k][i] = load_floats((char *)columns[i]);
            }
        }
        UNROLLED (i, SIDE) {
            UNROLLED (k, v.inputs)
                e.input[k].part[0] = inputs[k][i];
            h = v.rule->step(h, e);
            store_floats(columns[i], v.rule->result(h, e.parameter).part[0]);
        }
        move_floats(columns, b.results.parts[0], at, is_reversed, true);
    }
    store_state(v, b.after, 0, h);
}

INLINE void run_float_rows(const step_rule *rule, const step_block *b) {
    if (LANES < SIDE || !rule->traits.fuses_rows)
        return;
    if (b->results.is_reversed)
        run_float_rows_one_way(variant_of(rule, false), b, true);
    else
        run_float_rows_one_way(variant_of(rule, false), b, false);
}
