/* Sorts the values of a stretch once. A window is then a set of places in that order. */
#pragma once

#include "array/arena.h"

typedef struct {
    int64_t key;
    ptrdiff_t position;
} sorted_item;

typedef struct {
    sorted_item *items; /* with room for one more */
    ptrdiff_t count;
    ptrdiff_t *places; /* of each position. That of a missing element is `count` */
} sorted_line;

/* `gaps` are NaN where an element is missing. It takes 3 words of the arena for each element, and
 * for a while 2 more and 4096. */
sorted_line sort_line(const int64_t *keys, const word *gaps, ptrdiff_t length, arena *a);
