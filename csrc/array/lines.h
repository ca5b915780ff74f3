/* Arrays seen as lines, and the lines grouped into bundles that go through a kernel together. */
#pragma once

#include "array/values.h"

/* The arrays of a job, seen as lines. The two spaces point into `room`, so a line_set cannot be
 * copied. */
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
    bool by_rows;    /* vectors go along a line, not across lines */
    int dimension;   /* of `across`: the one in which a bundle's lines are neighbours */
    ptrdiff_t lines; /* in a full bundle */
} bundling;

/* The most lines in a bundle. It is not 1024, since the rows of a buffer would then be a multiple
 * of CACHE_SET_SPAN apart, and compete for one set of the cache. */
enum { MAX_LINES = 1008 };

/* The shapes of block that suit an engine's kernels. */
typedef struct {
    ptrdiff_t size;      /* in elements */
    ptrdiff_t min_row;   /* shorter lines go across the lanes, whatever their strides */
    ptrdiff_t max_lines; /* in a bundle */
} block_limits;

/* Turns every line round, so that it starts from its other end. */
void reverse_lines(line_set *set);

/* Sorts and merges `across`, and merges `along`. */
void simplify_lines(line_set *set);

/* The share of a team's time that is idle if its threads take equal tasks whole. Three tasks for
 * two threads give 1/4. */
INLINE double idle_share(ptrdiff_t pieces, int team) {
    return team == 1 ? 0 : 1 - (double)pieces / round_up(pieces, team);
}

/* Chooses bundles that `team` can share evenly. The team decides only how many lines a bundle
 * has. */
bundling balance_bundling(const line_set *set, const block_limits *limits, int team);

/* The positions in a block: whole lines if they fit, or else a multiple of eight. */
ptrdiff_t block_count(const bundling *b, const block_limits *limits, ptrdiff_t length);

ptrdiff_t count_bundles(const line_set *set, const bundling *b);

/* Fills in a view of the bundle for each array of the set. Returns the bundle's number of lines. */
ptrdiff_t view_bundle(const line_set *set, const bundling *b, ptrdiff_t index, view views[]);

INLINE void view_line(const line_set *set, ptrdiff_t index, view views[]) {
    view_bundle(set, &(bundling){.dimension = set->across.rank - 1, .lines = 1}, index, views);
}
