/* Arrays seen as lines, and the lines grouped into bundles that go through a kernel together. */
#pragma once

#include "array/transfer.h"

typedef struct {
    operand arrays[SLOTS];
    space along;  /* one line */
    space across; /* all the lines */
} line_set;

INLINE bool is_in_place(const line_set *set) {
    const char *out = set->arrays[SLOT_OUT].data;
    return out == set->arrays[SLOT_X].data || out == set->arrays[SLOT_GATE].data;
}

typedef struct {
    bool by_rows;    /* vectors run along a line, not across lines */
    int dimension;   /* of `across`: the one in which a bundle's lines are neighbours */
    ptrdiff_t lines; /* in a full bundle */
} bundling;

/* Bundles of columns are multiples of this, to fill vectors and cache lines. */
enum { COLUMN_MULTIPLE = 16 };

/* How a kernel likes its blocks. */
typedef struct {
    ptrdiff_t size;      /* in elements */
    ptrdiff_t min_row;   /* shorter lines go across the lanes, whatever their strides */
    ptrdiff_t max_lines; /* in a bundle */
} block_limits;

/* Sorts and merges `across`, and merges `along`. */
void simplify_lines(line_set *set);

/* A function of the shape and the strides alone. */
bundling choose_bundling(const line_set *set, block_limits limits);

ptrdiff_t count_bundles(const line_set *set, const bundling *b);

/* Finds each array's side of a bundle. Returns its number of lines. */
ptrdiff_t view_bundle(const line_set *set, const bundling *b, ptrdiff_t index, view views[SLOTS]);
