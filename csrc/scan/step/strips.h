/* One long line in all the lanes, with the bits of the plain loop.
 *
 * A tile is cut into strips, which are guessed side by side, each from the latest state that the
 * thread knows: if that has come to rest, it is the true one. Then each is mended: it runs again
 * from its true state, until that has the bits of the guessed one. From there on the guess was
 * right.
 *
 * Where results take longer than steps, the line is instead skimmed for the state before each
 * strip, and the strips then start from those. */
#pragma once

#include "scan/step/worker.h"

typedef struct {
    worker lanes;
    ptrdiff_t first, length; /* of the first strip; the length is 0 if there are none */
    planes checkpoints;      /* the guessed states: for each checkpoint, a plane for each word */
} strips;

void strips_init(strips *s, const step_plan *plan, arena *a);

/* Runs the line from `first` until it is clear whether it forgets soon enough for strips before
 * `end`. Returns that, and moves `first` on. */
bool probe_line(strips *s, worker *line, ptrdiff_t *first, ptrdiff_t end);

/* Writes guessed results for most of [first, end). The line's state may be any. */
void guess_strips(strips *s, const worker *line, ptrdiff_t first, ptrdiff_t end);

/* Takes the line's true state through the guessed strips. Returns how many results stood. */
ptrdiff_t mend_strips(const strips *s, worker *line);

/* Takes the line's state through most of [first, end), and leaves the results to `finish_strips`.
 */
void skim_strips(strips *s, worker *line, ptrdiff_t first, ptrdiff_t end);
void finish_strips(strips *s, worker *line);

INLINE ptrdiff_t end_of_strips(const strips *s) {
    return s->first + s->lanes.plan->strips * s->length;
}
