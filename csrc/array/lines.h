/* Arrays seen as lines, and the lines grouped into bundles that go through a kernel together. */
#pragma once

#include "array/values.h"

/* Its spaces point into it, so it cannot be copied. */
typedef struct {
    operand arrays[SLOTS];
    space along;  /* one line */
    space across; /* all the lines */
    dimension room[MAX_RANK + 1];
} line_set;

INLINE int slots_of(const line_set *set) { return set->along.slots; }

INLINE bool is_in_place(const line_set *set) {
    for (int k = SLOT_X; k < slots_of(set); k++)
        if (set->arrays[k].data == set->arrays[SLOT_OUT].data)
            return true;
    return false;
}

INLINE ptrdiff_t count_elements(const line_set *set) {
    return space_size(&set->along) * space_size(&set->across);
}

typedef struct {
    bool by_rows;    /* vectors run along a line, not across lines */
    int dimension;   /* of `across`: the one in which a bundle's lines are neighbours */
    ptrdiff_t lines; /* in a full bundle */
} bundling;

/* In a bundle. The rows of a buffer must not be a whole CACHE_SET_SPAN apart. */
enum { MAX_LINES = 1008 };

/* How a kernel likes its blocks. */
typedef struct {
    ptrdiff_t size;      /* in elements */
    ptrdiff_t min_row;   /* shorter lines go across the lanes, whatever their strides */
    ptrdiff_t max_lines; /* in a bundle */
} block_limits;

/* Has every line start from its other end. */
void reverse_lines(line_set *set);

/* Sorts and merges `across`, and merges `along`. */
void simplify_lines(line_set *set);

/* The share of a team's time that is lost if it takes equal pieces whole. */
INLINE double idle_share(ptrdiff_t pieces, int team) {
    return team == 1 ? 0 : 1 - (double)pieces / round_up(pieces, team);
}

/* Chooses bundles that `team` can share evenly. Only their size depends on the team. */
bundling balance_bundling(const line_set *set, const block_limits *limits, int team);

/* The positions in a block: whole lines if they fit, or else a multiple of eight. */
ptrdiff_t block_count(const bundling *b, const block_limits *limits, ptrdiff_t length);

ptrdiff_t count_bundles(const line_set *set, const bundling *b);

/* Finds each array's side of a bundle. Returns its number of lines. */
ptrdiff_t view_bundle(const line_set *set, const bundling *b, ptrdiff_t index, view views[]);

INLINE void view_line(const line_set *set, ptrdiff_t index, view views[]) {
    view_bundle(set, &(bundling){.dimension = set->across.rank - 1, .lines = 1}, index, views);
}
