/* One thread of a chain. It reads the tiles of one turn while it writes those of its turn before,
 * so that loads and stores are in flight together. */
#pragma once

#include "scan/tree/worker.h"

typedef struct {
    worker reader, writer;
    /* For each tile of a turn, its local values. The writer takes those of the turn before just
     * ahead of the reader, which puts the new ones in their place. */
    planes kept;
    ptrdiff_t kept_pitch;
    backlog backlog;
} chain_link;

/* Positions of a line that lie in one tile. */
typedef struct {
    ptrdiff_t first, end;
    bool is_kept; /* its local values are; if not, the writer scans it */
    bool is_tame;
} tile;

void link_init(chain_link *link, const tree_plan *plan, arena *a);

/* Writes the results of `old`, and scans `new`, which is a whole tile, to its local values and its
 * total. Both have the place `index` in their turns, and either may be empty. */
void exchange_tiles(chain_link *link, ptrdiff_t index, const tile *old, tile *new);
