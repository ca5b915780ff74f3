/* Takes contiguous lines through a kernel for columns, by transposing a batch at a time. */
#pragma once

#include "base/move.h"
#include "scan/step/kernels.h"

/* The positions in a batch. They are so few that the CPU reads one batch while it still computes
 * the one before. */
enum { BATCH = 64 };

/* The room that a block's `batches` needs. */
INLINE ptrdiff_t batch_words(const step_traits *t) {
    return (step_inputs(t) + t->op->outputs) * 2 * BATCH * ROWS_AT_ONCE(isa.lanes);
}

/* In this kernel's block, each stretch of the inputs and the results is a line. It adds to `fused`
 * the elements that go through `float_rows`. */
typedef unsigned rows_kernel(const step_kernels *kernels, const step_block *b, ptrdiff_t *fused);

typedef struct {
    rows_kernel *run;
} rows_kernels;

DECLARE_PER_ISA(rows_kernels, rows)
