#include "array/lines.h"

/* A bundle of fewer elements than this costs more to set up than to gather from afar. */
enum { SMALL_BUNDLE = 128 };

/* Bundles of columns are multiples of this, to fill vectors and cache lines. */
enum { COLUMN_MULTIPLE = 16 };

/* Threads with narrower bundles would share cache lines and pages. */
enum { MIN_SHARED_LINES = 64 };

void reverse_lines(line_set *set) {
    for (int d = 0; d < set->along.rank; d++) {
        dimension *dim = &set->along.dims[d];
        for (int k = 0; k < slots_of(set); k++) {
            if (set->arrays[k].data)
                set->arrays[k].data += (dim->size - 1) * dim->stride[k];
            dim->stride[k] = -dim->stride[k];
        }
    }
}

void simplify_lines(line_set *set) {
    space_sort(&set->across);
    space_merge(&set->across);
    space_merge(&set->along);
}

static bundling choose_bundling(const line_set *set, block_limits limits) {
    const space *across = &set->across;
    ptrdiff_t length = space_size(&set->along);
    int chosen = across->rank - 1;
    for (int d = chosen - 1; d >= 0 && across->dims[chosen].size * length < SMALL_BUNDLE; d--)
        if (across->dims[d].size > across->dims[chosen].size)
            chosen = d;

    const dimension *neighbours = &across->dims[chosen];
    bool line_is_denser = dimension_span(&set->along, &set->along.dims[set->along.rank - 1]) <=
                          dimension_span(across, neighbours);
    bundling b = {neighbours->size == 1 || (line_is_denser && length >= limits.min_row), chosen, 1};

    ptrdiff_t most = limits.max_lines;
    if (line_is_denser)
        most = larger(1, smaller(most, limits.size / length));
    if (b.by_rows || neighbours->size <= most) {
        b.lines = smaller(most, neighbours->size);
    } else {
        most = larger(COLUMN_MULTIPLE, most - most % COLUMN_MULTIPLE);
        ptrdiff_t even_share = divide_up(neighbours->size, divide_up(neighbours->size, most));
        b.lines = smaller(round_up(even_share, COLUMN_MULTIPLE), neighbours->size);
    }
    return b;
}

bundling balance_bundling(const line_set *set, const block_limits *given, int team) {
    if (set->across.rank == 1 && set->across.dims[0].size == 1)
        return (bundling){.by_rows = true, .lines = 1};
    for (block_limits limits = *given;;) {
        bundling b = choose_bundling(set, limits);
        limits.max_lines = smaller(limits.max_lines, b.lines) - COLUMN_MULTIPLE;
        if (limits.max_lines < MIN_SHARED_LINES || idle_share(count_bundles(set, &b), team) < 0.05)
            return b;
    }
}

ptrdiff_t block_count(const bundling *b, const block_limits *limits, ptrdiff_t length) {
    return length * b->lines <= limits->size
               ? length
               : smaller(length, larger(8, limits->size / b->lines & -8));
}

ptrdiff_t count_bundles(const line_set *set, const bundling *b) {
    ptrdiff_t count = 1;
    for (int d = 0; d < set->across.rank; d++) {
        ptrdiff_t size = set->across.dims[d].size;
        count *= d == b->dimension && b->lines > 1 ? divide_up(size, b->lines) : size;
    }
    return count;
}

ptrdiff_t view_bundle(const line_set *set, const bundling *b, ptrdiff_t index, view views[]) {
    const dimension *neighbours = &set->across.dims[b->dimension];
    for (int k = 0; k < slots_of(set); k++)
        if (set->arrays[k].data)
            views[k] = (view){set->arrays[k], &set->along, k, neighbours->stride[k]};
    ptrdiff_t first_line = 0;
    for (int d = set->across.rank - 1; index; d--) {
        const dimension *dim = &set->across.dims[d];
        ptrdiff_t at = index;
        if (d) {
            ptrdiff_t extent = dim == neighbours ? divide_up(dim->size, b->lines) : dim->size;
            at = index % extent;
            index /= extent;
        } else {
            index = 0;
        }
        if (dim == neighbours)
            at = first_line = at * b->lines;
        for (int k = 0; k < slots_of(set); k++)
            if (set->arrays[k].data)
                views[k].array.data += at * dim->stride[k];
    }
    return smaller(b->lines, neighbours->size - first_line);
}
