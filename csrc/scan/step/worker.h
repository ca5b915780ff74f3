/* One thread's memory and states, for a bundle of lines or for the strips of one. */
#pragma once

#include "array/arena.h"
#include "scan/step/plan.h"

/* How many elements took each path that the plan alone does not decide. */
typedef struct {
    ptrdiff_t read_in_place, written_in_place, fused, checked, speculated, skimmed;
} path_usage;

/* With groups, the kernels use these states, and the worker's own are only the start values. */
typedef struct {
    planes states; /* a plane has `width` words for each group */
    ptrdiff_t width;
    planes earlier;       /* the states before a block, so that it can be done again */
    planes results;       /* of all the states, for a stream */
    planes marks;         /* if the plan `marks_nulls`: a group_mark for each state */
    const int32_t *codes; /* optional: those of the slice's positions, in place of the job's */
} group_states;

typedef struct {
    const step_plan *plan;
    view views[SLOTS];
    slice slice;
    ptrdiff_t count;      /* positions in a full block */
    ptrdiff_t strip;      /* if not 0, the lanes are strips of one line, so many positions apart */
    planes states, spare; /* a kernel goes from one to the other, so a block can be done again */
    bool troubled;        /* some fault is waiting; if not, their plane counts as zero */
    bool is_speculative;
    unsigned faults;
    path_usage usage;

    planes inputs[MAX_INPUTS];
    bool is_fixed[MAX_INPUTS];     /* the input is the same at every position, and already loaded */
    const char *fixed[MAX_INPUTS]; /* where it was loaded from, */
    ptrdiff_t fixed_lines;         /* and for how many lines */
    planes results;                /* two for each output */
    word *batches;
    char *missing, *gaps, *resets, *staging;
    group_states groups;
} worker;

/* Takes the memory for blocks of up to `count` positions of such a bundle. */
void step_worker_init(worker *w, const step_plan *plan, const bundling *bundle, ptrdiff_t count,
                      arena *a);

/* How much that is for the plan's own bundles and blocks. */
size_t step_worker_bytes(const step_plan *plan);

/* Adds the worker's usage to the job's report, if it has one. */
void report_usage(const worker *w);

/* Turns to a bundle, and leaves the states as they are. */
void view_lines(worker *w, ptrdiff_t index);

/* Aims `strips` at the line of `w`, seen as `lines` lines that start `strip` positions apart. */
void view_strips(worker *strips, const worker *w, ptrdiff_t lines, ptrdiff_t strip);

void blank_states(worker *w);

/* Sets the states to what they are before the first element. */
void start_states(worker *w);

/* Saves a stream's states after the last element. */
void end_states(worker *w);
