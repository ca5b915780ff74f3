/* What the reduction driver knows of an operation. */
#pragma once

#include "scan/tree/kernels.h"

/* A row is folded into this many partial totals on every CPU, and they are then joined in pairs. */
enum { FOLD_WIDTH = 16 };

typedef struct {
    slice slice;
    source source[MAX_PARTS]; /* runs are read in whole vectors */
    bool reads_floats;
    prefetcher ahead;
    word identity;
    planes totals; /* a word for each line, to which the block is added */
    word *redo;    /* for each line, 1 if the plain loop is to take it */
} fold_block;

/* The values from which a total never comes back, and which any order reaches alike unless a step
 * leaves the range. Each part counts on its own. */
typedef enum { NO_ENDS, INFINITIES, INFINITIES_AND_ZEROS } fold_ends;

typedef bool fold_kernel(const fold_block *b);

struct fold_kernels {
    int parts;
    bool reads_floats; /* whether it can */
    fold_ends ends;
    /* Returns whether it has made some total NaN, since a step came close to an underflow. */
    fold_kernel *fold;
    /* The plain loop, whose rows must be dense planes. Its faults are in the CPU's flags. */
    fold_kernel *loop;
};
