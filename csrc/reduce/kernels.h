/* What the reduction driver knows of an operation. */
#pragma once

#include "scan/tree/kernels.h"

/* A row is folded into this many partial totals on every CPU, and they are then joined in pairs. */
enum { FOLD_WIDTH = 16 };

typedef struct {
    window window;
    source source[MAX_PARTS]; /* runs are read in whole vectors */
    bool reads_floats;
    prefetcher ahead;
    word identity;
    planes totals; /* a word for each line, to which the block is added */
} fold_block;

struct fold_kernels {
    int parts;
    bool reads_floats; /* whether it can */
    /* Leaves a total that is not finite if any step has left the range of normal numbers. */
    void (*fold)(const fold_block *b);
    /* The plain loop, over dense planes, for the lines whose flag is 1. Its faults are in the CPU's
     * flags. */
    void (*loop)(const fold_block *b, const word *flags);
};
