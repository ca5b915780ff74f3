/* Rows of float32, transposed in registers on their way to the step and back. They are so quick to
 * read that a pass through a buffer would cost a short step half as much time again. */
#pragma once

#include "scan/step/loops.h"

/* The lowest address of QUAD positions from `at`, in one of the rows. */
INLINE char *find_quad(source rows, int row, ptrdiff_t at, bool is_reversed) {
    return (char *)rows.data + row * rows.stride +
           (is_reversed ? 1 - QUAD - at : at) * (ptrdiff_t)sizeof(float);
}

INLINE void run_float_rows_one_way(variant v, const step_block *given, bool is_reversed) {
    const step_block b = *given;
    const source results = b.results[0].parts[0];
    element e = with_parameters(b.job);
    state h = load_state(v, b.before, 0);
    for (ptrdiff_t at = 0; at < b.count; at += QUAD) {
        vec inputs[STEP_INPUTS][QUAD];
        narrow_vec quads[QUAD];
        UNROLLED (k, v.inputs) {
            source rows = b.inputs[k].parts[0];
            if (k && b.inputs[k].is_fixed) {
                UNROLLED (i, QUAD)
                    inputs[k][i] = load_bytes(rows.data);
                continue;
            }
            UNROLLED (i, QUAD)
                quads[i] = load_quads(find_quad(rows, i, at, is_reversed), QUAD * rows.stride);
            transpose_quads(quads);
            UNROLLED (i, QUAD)
                inputs[k][i] = widen_vector(quads[i]);
        }
        UNROLLED (turn, QUAD) {
            int i = is_reversed ? QUAD - 1 - turn : turn;
            UNROLLED (k, v.inputs)
                e.input[k].part[0] = inputs[k][i];
            h = v.rule->step(h, e);
            quads[i] = __builtin_convertvector(result_of(v, h, e).part[0], narrow_vec);
        }
        transpose_quads(quads);
        UNROLLED (i, QUAD)
            store_quads(find_quad(results, i, at, is_reversed), QUAD * results.stride, quads[i]);
    }
    store_state(v, b.after, 0, h);
}

INLINE void run_float_rows(const step_rule *rule, const step_block *b) {
    if (LANES < QUAD || !rule->traits.fuses_rows)
        return;
    if (b->results[0].is_reversed)
        run_float_rows_one_way(variant_of(rule, false), b, true);
    else
        run_float_rows_one_way(variant_of(rule, false), b, false);
}
