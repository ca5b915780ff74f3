/* Positions sorted by group, which one call can leave for later ones with the same codes. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

/* One allocation, which never changes once it has been kept. */
typedef struct {
    ptrdiff_t groups, length;
    ptrdiff_t ends[]; /* of each group; the positions follow, one group after another */
} group_order;

/* Positions count in scan order, so each direction has its own. NULL until a call has sorted. */
typedef struct {
    group_order *_Atomic forward, *_Atomic backward;
} kept_orders;
