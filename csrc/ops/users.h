/* A user's step, as a record for the step engine. The package compiles the loops around it. */
#pragma once

#include <stdatomic.h>

#include "scan/step/kernels.h"

enum { MAX_RESULTS = MAX_WORDS };

/* What a loop takes. _ops/steps/loops.py lists the same fields, each of eight bytes. */
typedef struct {
    int64_t count, lines, exclusive, skims, finds_nans, keeps_nans;
    word *states; /* they change where they lie */
    int64_t state_pitch;
    const int32_t *codes; /* with the next three, a group_places */
    int64_t code_step, last_code, width;
    const char *gaps, *resets;
    int64_t flag_pitch;
    word *trace; /* receives the state and the operands of a call that raises */
    source inputs[MAX_OPERANDS], results[MAX_RESULTS];
} loop_block;

typedef enum { NOTHING_RAISED, STEP_RAISED, RESULT_RAISED } loop_outcome;

typedef int64_t users_loop(const loop_block *b);

/* For one choice of the operands' kinds. A plain loop has no flags, and never skims. */
typedef struct {
    users_loop *plain_line, *line, *grouped_line, *plain_lanes, *lanes;
    users_loop *plain_four; /* for four lines without groups, as rows come */
} users_loops;

/* The context of one job. */
typedef struct {
    const users_loops *loops;
    atomic_int outcome; /* the first exception on a true state. After it, no loop is called. */
    word trace[MAX_WORDS + MAX_OPERANDS];
} users_run;

typedef struct {
    scan_op record;
    op_traits traits;
    step_traits step;
    step_kernels kernels, grouped;
    int first_result, results; /* the record's outputs are some of the step's results */
    bool gives_tuple;
    void *owner; /* for the binding */
} users_step;

INLINE const users_step *users_step_of(const scan_op *op) { return (const users_step *)op; }

/* The caller has set the names, the counts, the kinds of result, and the step's own traits. This
 * sets the rest. */
void complete_users_step(users_step *s);
