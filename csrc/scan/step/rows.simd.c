#include "scan/step/rows.h"

#include "base/floats.h"

enum { ROWS = ROWS_AT_ONCE(LANES) };

typedef word batch[BATCH][ROWS];

INLINE void transpose(vec square[LANES]) {
    UNROLLED (level, __builtin_ctz(LANES)) {
        const int bit = 1 << level;
        ivec from = lane_numbers() + (lane_numbers() >> level & 1) * (LANES - bit);
        UNROLLED (i, LANES) {
            if (i & bit)
                continue;
            vec low = SHUFFLE(square[i], square[i + bit], from);
            square[i + bit] = SHUFFLE(square[i], square[i + bit], from + bit);
            square[i] = low;
        }
    }
}

INLINE void move_square(word *columns, ptrdiff_t pitch, char *items, ptrdiff_t run_stride,
                        bool is_float, bool outward) {
    vec square[LANES];
    UNROLLED (i, LANES) {
        const char *row = items + i * run_stride;
        square[i] = outward    ? load(columns + i * pitch)
                    : is_float ? load_floats(row)
                               : load_bytes(row);
    }
    transpose(square);
    UNROLLED (i, LANES) {
        if (!outward)
            store(columns + i * pitch, square[i]);
        else if (is_float)
            store_floats(items + i * run_stride, square[i]);
        else
            memcpy(items + i * run_stride, &square[i], sizeof(vec));
    }
}

INLINE void move_item(word *column, char *item, bool is_float, bool outward) {
    if (!outward)
        *column = (is_float ? load_first_float(item) : load_first_word(item))[0];
    else if (is_float)
        memcpy(item, &(float){*column}, sizeof(float));
    else
        memcpy(item, column, sizeof(word));
}

/* Moves a window between the runs of one part and a batch. */
INLINE void move_typed(batch columns, const step_items *items, int part, ptrdiff_t line, window w,
                       bool is_float, bool outward) {
    ptrdiff_t run_stride = items->parts[part].run_stride, way = items->is_reversed ? -1 : 1;
    ptrdiff_t step = way * (ptrdiff_t)(is_float ? sizeof(float) : sizeof(word));
    char *start = (char *)items->parts[part].data + line * run_stride + w.first * step;
    ptrdiff_t squared_rows = w.lines & -LANES, squared = w.count & -LANES;
    /* A square begins at its lowest address. */
    ptrdiff_t lowest = items->is_reversed ? LANES - 1 : 0;
    for (ptrdiff_t row = 0; row < squared_rows; row += LANES)
        for (ptrdiff_t at = lowest; at < squared; at += LANES)
            move_square(&columns[at][row], way * ROWS, start + row * run_stride + at * step,
                        run_stride, is_float, outward);
    if (squared == w.count && squared_rows == w.lines)
        return;
    for (ptrdiff_t row = 0; row < w.lines; row++)
        for (ptrdiff_t at = row < squared_rows ? squared : 0; at < w.count; at++)
            move_item(&columns[at][row], start + row * run_stride + at * step, is_float, outward);
}

INLINE void move_batch(batch columns, const step_items *items, int part, ptrdiff_t line, window w,
                       bool outward) {
    if (items->holds_floats)
        move_typed(columns, items, part, line, w, true, outward);
    else
        move_typed(columns, items, part, line, w, false, outward);
}

static step_items in_batch(batch parts[2]) {
    return (step_items){
        .parts = {{(char *)parts[0], sizeof parts[0][0]}, {(char *)parts[1], sizeof parts[0][0]}}};
}

static unsigned run_rows(const step_kernels *kernels, const step_block *b) {
    const step_traits *t = kernels->traits;
    int parts = t->is_complex ? 2 : 1, result_parts = t->counts ? 1 : parts;
    batch(*inputs)[2] = (batch(*)[2])b->batches, *results = inputs[t->inputs];
    step_block columns = *b;
    columns.results = in_batch(results);
    unsigned faults = 0;
    for (ptrdiff_t line = 0; line < b->lines; line += ROWS) {
        columns.lines = smaller(ROWS, b->lines - line);
        columns.before = planes_at(b->before, line);
        columns.after = planes_at(b->after, line);
        for (int k = 0; k < t->inputs; k++) {
            columns.inputs[k] = b->inputs[k].is_fixed ? b->inputs[k] : in_batch(inputs[k]);
            for (int p = 0; p < parts; p++) {
                if (b->inputs[k].is_fixed)
                    columns.inputs[k].parts[p].data += line * sizeof(word);
                else if (columns.lines < ROWS) /* or the spare lanes could fault */
                    memset(inputs[k][p], 0, sizeof(batch));
            }
        }
        for (ptrdiff_t first = 0; first < b->count; first += BATCH) {
            window w = {first, smaller(BATCH, b->count - first), columns.lines, true};
            for (int k = 0; k < t->inputs; k++)
                for (int p = 0; p < parts && !b->inputs[k].is_fixed; p++)
                    move_batch(inputs[k][p], &b->inputs[k], p, line, w, false);
            columns.count = w.count;
            columns.first_flag = first * b->flag_pitch + line;
            faults |= kernels->lanes(&columns);
            columns.before = columns.after;
            for (int p = 0; p < result_parts; p++)
                move_batch(results[p], &b->results, p, line, w, true);
        }
    }
    return faults;
}

const rows_kernels PER_ISA(rows) = {run_rows};
