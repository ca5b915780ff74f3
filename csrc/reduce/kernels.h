/* What the reduction driver knows of an operation. */
#pragma once

#include "scan/tree/kernels.h"

/* A row is folded into this many partial totals on every CPU, and they are then joined in pairs. */
enum { FOLD_WIDTH = 16 };

typedef struct {
    slice slice;
    source source[MAX_PARTS]; /* stretches are read in whole vectors */
    bool reads_floats;
    bool reads_pairs; /* complex128, as it is stored; not for the plain loop */
    prefetcher ahead;
    word identity;
    planes totals; /* a word for each line, to which the block is added */
    word *redo;    /* for each line, 1 if the plain loop is to take it */
} fold_block;

/* An end is a value that a total can never leave, such as infinity in a sum. Any order of the
 * elements reaches the same end, unless a step leaves the range. Each part of a complex total
 * counts on its own. */
typedef enum { NO_ENDS, INFINITIES, INFINITIES_AND_ZEROS } fold_ends;

typedef bool fold_kernel(const fold_block *b);

struct fold_kernels {
    int parts;
    bool reads_floats; /* whether the kernels can read float32 themselves */
    fold_ends ends;
    /* Returns whether it has set some total to NaN, which it does if a step came close to an
     * underflow. */
    fold_kernel *fold;
    /* The plain loop, whose rows must be dense planes. Its faults are in the CPU's flags. */
    fold_kernel *loop;
};
