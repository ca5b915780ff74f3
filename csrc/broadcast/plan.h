/* Decides how arithmetic is cut up and shared out. Nothing here can change a result. */
#pragma once

#include "broadcast/job.h"

/* The arrays, in the order of their slots from SLOT_OUT. */
enum { RESULT, LEFT, RIGHT, ARRAYS };

typedef struct {
    const binary_job *job;
    bool casts;               /* some array is not of the job's type */
    space spaces[ARRAYS];     /* the line, merged as far as each array's own strides allow */
    ptrdiff_t period[ARRAYS]; /* after so many positions, an operand repeats */
    bool is_dense[ARRAYS];    /* in one piece, native, and of the job's type */
    ptrdiff_t length, block, blocks;
    /* No block crosses the end of a sweep, which is a row if rows are long, or else the line. */
    ptrdiff_t sweep, blocks_in_sweep;
    int team;
    bool non_temporal, prefetches, needs_buffers;
} binary_plan;

/* `room` has the dimensions of the line for each array, or is NULL if the line has only one. */
void plan_binary(binary_plan *p, const binary_job *job, dimension *room);
