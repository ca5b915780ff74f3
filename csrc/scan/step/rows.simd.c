#include "scan/step/rows.h"

#include "base/move.h"
#include "base/transpose.h"

enum { ROWS = ROWS_AT_ONCE(LANES), SHORT_ROW_BYTES = 2048 };

typedef word batch[BATCH][ROWS];

/* The CPU's prefetcher sees no pattern in short rows that are read side by side. This fetches some
 * of a later ROWS rows, in the order of memory. A little at a time is twice as fast as all at once.
 */
INLINE void prefetch_later_rows(source rows, ptrdiff_t first, ptrdiff_t bytes_of_each) {
    if (rows.stride <= SHORT_ROW_BYTES)
        prefetch_bytes((uintptr_t)rows.data + ROWS * (2 * rows.stride + first),
                       ROWS * bytes_of_each);
}

/* Moves a slice between the rows of one part and a batch. */
INLINE void move_sized(char *columns, const step_items *items, int part, slice s, int size,
                       bool outward) {
    const int side = size == sizeof(word) ? LANES : SQUARE_BYTES / size;
    ptrdiff_t stride = items->parts[part].stride, way = items->is_reversed ? -1 : 1;
    pace in_batch = {size, way * ROWS * size}, in_rows = {stride, size};
    char *rows = (char *)items->parts[part].data + way * s.first * size;
    if (items->is_reversed) {
        rows -= (s.count - 1) * size;
        columns += (s.count - 1) * ROWS * size;
    }
    if (s.lines < ROWS || s.count < side) {
        if (outward)
            move()->copy(rows, in_rows, columns, in_batch, s.lines, s.count, size);
        else
            move()->copy(columns, in_batch, rows, in_rows, s.lines, s.count, size);
        return;
    }
    /* Squares go in the scan's order, which the CPU can prefetch. The last one overlaps the one
     * before. */
    for (ptrdiff_t done = 0; done < s.count; done += side) {
        ptrdiff_t at =
            items->is_reversed ? larger(s.count - side - done, 0) : smaller(done, s.count - side);
        prefetch_later_rows(items->parts[part], (s.first + done) * size, side * size);
        UNROLLED (square, ROWS / side) {
            char *column = columns + at * in_batch.inner + square * side * size;
            char *row = rows + square * side * stride + at * size;
            char *to = outward ? row : column, *from = outward ? column : row;
            ptrdiff_t to_step = outward ? stride : in_batch.inner,
                      from_step = outward ? in_batch.inner : stride;
            if (size == sizeof(word))
                transpose_words(to, to_step, from, from_step);
            else
                transpose_square(to, to_step, from, from_step, size);
        }
    }
}

INLINE void move_batch(batch columns, const step_items *items, int part, slice s, bool outward) {
    if (items->holds_floats)
        move_sized((char *)columns, items, part, s, sizeof(float), outward);
    else
        move_sized((char *)columns, items, part, s, sizeof(word), outward);
}

static step_items in_batch(batch parts[2], bool holds_floats) {
    ptrdiff_t stride = ROWS * (holds_floats ? sizeof(float) : sizeof(word));
    return (step_items){{{(char *)parts[0], stride}, {(char *)parts[1], stride}},
                        .holds_floats = holds_floats};
}

/* Copies only the inputs and outputs that the step has, since most of a block is room for
 * others. */
static void copy_block(step_block *to, const step_block *from, const step_traits *t) {
    memcpy(to, from, offsetof(step_block, inputs));
    for (int k = 0; k < step_inputs(t); k++)
        to->inputs[k] = from->inputs[k];
    for (int k = 0; k < t->op->outputs; k++)
        to->results[k] = from->results[k];
}

/* The block that the kernel sees: the same, but with the batches for its inputs and results. */
static void aim_at_batches(step_block *columns, const step_block *rows, const step_traits *t) {
    batch(*next)[2] = (batch(*)[2])rows->batches;
    copy_block(columns, rows, t);
    for (int k = 0; k < step_inputs(t); k++)
        columns->inputs[k] = in_batch(*next++, rows->inputs[k].holds_floats);
    for (int k = 0; k < t->op->outputs; k++)
        columns->results[k] = in_batch(*next++, rows->results[k].holds_floats);
}

/* Takes the positions from `first`, of no more than ROWS rows. */
static unsigned run_batches(const step_kernels *kernels, const step_block *rows,
                            step_block *columns, ptrdiff_t first) {
    const step_traits *t = kernels->traits;
    int parts = step_parts(t), input_count = step_inputs(t), outputs = t->op->outputs;
    batch(*inputs)[2] = (batch(*)[2])rows->batches, (*results)[2] = inputs + input_count;
    columns->lines = rows->lines;
    columns->after = rows->after;
    for (int k = 0; k < input_count; k++) {
        if (rows->inputs[k].is_fixed)
            columns->inputs[k] = rows->inputs[k];
        if (rows->lines < ROWS) /* or the spare lanes could fault */
            memset(inputs[k], 0, parts * sizeof(batch));
    }
    unsigned faults = 0;
    for (; first < rows->count; first += BATCH) {
        slice s = {first, smaller(BATCH, rows->count - first), rows->lines, true};
        for (int k = 0; k < input_count; k++)
            for (int p = 0; p < parts && !rows->inputs[k].is_fixed; p++)
                move_batch(inputs[k][p], &rows->inputs[k], p, s, false);
        columns->count = s.count;
        columns->before = first ? rows->after : rows->before;
        columns->first_flag = rows->first_flag + first * rows->flag_pitch;
        if (rows->groups.codes) {
            columns->groups.codes = rows->groups.codes + first * rows->groups.step;
            columns->first_index = rows->first_index + first * rows->groups.step;
        }
        faults |= kernels->lanes(columns);
        for (int k = 0; k < outputs; k++)
            for (int p = 0; p < result_parts(t); p++)
                move_batch(results[k][p], &rows->results[k], p, s, true);
    }
    return faults;
}

static bool can_fuse(const step_traits *t, const step_block *b) {
    bool fits = t->fuses_rows && ROWS == LANES && b->flags == FLAGS_NONE && !b->exclusive;
    for (int k = 0; k < step_inputs(t); k++)
        fits &= b->inputs[k].is_fixed || (b->inputs[k].holds_floats &&
                                          b->inputs[k].is_reversed == b->results[0].is_reversed);
    return fits;
}

static void skip_rows(step_items *items) {
    for (int p = 0; p < 2 && items->parts[p].data; p++)
        items->parts[p].data +=
            ROWS * (items->is_fixed ? (ptrdiff_t)sizeof(word) : items->parts[p].stride);
}

static unsigned run_rows(const step_kernels *kernels, const step_block *b, ptrdiff_t *fused) {
    bool fuses = can_fuse(kernels->traits, b);
    int inputs = step_inputs(kernels->traits), outputs = kernels->traits->op->outputs;
    step_block rows, columns;
    copy_block(&rows, b, kernels->traits);
    aim_at_batches(&columns, b, kernels->traits);
    unsigned faults = 0;
    for (ptrdiff_t line = 0; line < b->lines; line += ROWS) {
        rows.lines = smaller(ROWS, b->lines - line);
        rows.before = planes_at(b->before, line);
        rows.after = planes_at(b->after, line);
        rows.first_flag = line;
        ptrdiff_t done =
            fuses && rows.lines == ROWS ? b->count & -(SQUARE_BYTES / sizeof(float)) : 0;
        if (done) {
            for (int k = 0; k < inputs; k++)
                if (!rows.inputs[k].is_fixed)
                    prefetch_later_rows(rows.inputs[k].parts[0], 0, done * sizeof(float));
            rows.count = done;
            kernels->float_rows(&rows);
            *fused += done * ROWS;
        }
        rows.count = b->count;
        if (done < b->count)
            faults |= run_batches(kernels, &rows, &columns, done);
        for (int k = 0; k < inputs; k++)
            skip_rows(&rows.inputs[k]);
        for (int k = 0; k < outputs; k++)
            skip_rows(&rows.results[k]);
    }
    return faults;
}

const rows_kernels PER_ISA(rows) = {run_rows};
