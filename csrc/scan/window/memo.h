/* A track's memo makes its next window cheap. It follows from the elements, so it is never saved or
 * copied, and may be thrown away.
 *
 * For summaries it holds the current pane's prefix, and the suffixes of the pane before. A window
 * then costs O(1), and O(w) once in each pane. For order statistics it holds a tree for each line.
 */
#pragma once

#include "scan/window/track.h"

/* Writes the results of the latest window; by time, of the window at `ordinal`, which must not be
 * before the latest. Returns the faults, or OUT_OF_MEMORY. */
int show_window(const track *t, struct memo **memo, const window_shape *shape, int64_t ordinal,
                planes outputs);

ptrdiff_t memo_bytes(const struct memo *memo);
