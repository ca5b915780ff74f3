/* Finds each element's partner in its group, and reads it. */
#pragma once

#include "scan/lag/pairs.h"

/* The positions of a group that wait for their partners. Each links to the next. */
typedef struct {
    ptrdiff_t first, last, count;
} waiting_list;

/* Gives each position that of its partner, or its own if it is vacant. The resets are those of the
 * first line in `views`, read `most` at a time. `lists` has room for one in each group. */
void link_groups(pair_buffers *io, const view views[], ptrdiff_t most, waiting_list *lists,
                 ptrdiff_t *links);

/* As `gather`, for the partners of a slice. */
void gather_linked(const view *v, const slice *s, const ptrdiff_t *links, char *items);
