/* Numbers keys from 0, in the order of their first appearance. */
#pragma once

#include "array/slice.h"

enum { MAX_GROUPS = INT32_MAX };

typedef struct {
    int32_t *codes; /* for each position, the number of its group */
    ptrdiff_t groups;
    ptrdiff_t *firsts, room; /* the position at which each group first appears; to be freed */
} numbering;

/* Makes room for so many more groups. Returns whether there was memory. */
bool reserve_groups(numbering *n, ptrdiff_t more);

/* Numbers one line of integers or floats. Both zeros are one key, and so are all NaNs. It stops
 * early if there are more than MAX_GROUPS. Returns whether there was memory. */
bool number_keys(const view *keys, ptrdiff_t length, numbering *n);
