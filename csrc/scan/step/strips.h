/* Speculative execution, which puts one long line in all the lanes and keeps the bits of the plain
 * loop.
 *
 * A tile is cut into strips. They run side by side, each speculatively from the latest state that
 * the thread knows, and their states are saved at checkpoints. Then, in order, each strip is rerun
 * from its true state until that state has the bits of a checkpoint. From there on, the speculative
 * results are right.
 *
 * If results cost more than steps, there is no speculation. The line is first skimmed for the true
 * state before each strip, and the strips then start from those states. An opaque result must see
 * only true states, so there the speculation and the reruns are that skim. */
#pragma once

#include "scan/step/worker.h"

typedef struct {
    worker lanes;
    ptrdiff_t first, length; /* of the first strip; the length is 0 if there are none */
    planes checkpoints;      /* the speculative states: a plane for each word of each checkpoint */
} strips;

void strips_init(strips *s, const step_plan *plan, arena *a);

/* Runs the line from `first` until it is clear whether it forgets soon enough for speculation up to
 * `end` to pay. Returns whether it does, and moves `first` on. */
bool probe_line(strips *s, worker *line, ptrdiff_t *first, ptrdiff_t end);

/* Writes speculative results for most of [first, end). The line's state need not be the true
 * one. */
void speculate_strips(strips *s, const worker *line, ptrdiff_t first, ptrdiff_t end);

/* Reruns each strip from the line's true state, as far as it must. Returns how many speculative
 * results stood. The lanes are left with the true state before each strip, for finish_strips. */
ptrdiff_t rerun_strips(strips *s, worker *line);

/* Advances the line's state through most of [first, end), and leaves the results to
 * finish_strips. */
void skim_strips(strips *s, worker *line, ptrdiff_t first, ptrdiff_t end);
void finish_strips(strips *s, worker *line);

INLINE ptrdiff_t end_of_strips(const strips *s) {
    return s->first + s->lanes.plan->strips * s->length;
}
