/* Squares of items, transposed in registers. Steps are the bytes between a square's rows. */
#pragma once

#include "base/vector.h"

enum { SQUARE_BYTES = 16 };

typedef uint8_t square_row __attribute__((vector_size(SQUARE_BYTES)));

/* Interleaves the items of the low, or the high, halves of two rows. */
INLINE square_row zip(square_row a, square_row b, int size, bool high) {
    const square_row bytes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const uint8_t item = size, shift = __builtin_ctz(size), start = high * sizeof(square_row) / 2;
    square_row items = bytes >> shift;
    return SHUFFLE(
        a, b, (items >> 1 << shift) + start + (bytes & (uint8_t)(item - 1)) + ((items & 1) << 4));
}

/* Each row has SQUARE_BYTES. */
INLINE void transpose_square(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                             int size) {
    const int side = sizeof(square_row) / size;
    square_row rows[sizeof(square_row)], zipped[sizeof(square_row)];
    UNROLLED (i, side) {
        memcpy(&rows[i], from + i * from_step, sizeof(square_row));
    }
    UNROLLED (round, __builtin_ctz(side)) {
        UNROLLED (i, side) {
            zipped[i] = zip(rows[i / 2], rows[i / 2 + side / 2], size, i % 2);
        }
        UNROLLED (i, side) {
            rows[i] = zipped[i];
        }
    }
    UNROLLED (i, side) {
        memcpy(to + i * to_step, &rows[i], sizeof(square_row));
    }
}

/* Swaps ever larger sub-squares across the diagonal. */
INLINE void transpose_vectors(vec square[LANES]) {
    UNROLLED (level, __builtin_ctz(LANES)) {
        const int bit = 1 << level;
        ivec lanes = lane_numbers() + (lane_numbers() >> level & 1) * (LANES - bit);
        UNROLLED (pair, LANES / 2) {
            int i = pair + (pair & -bit);
            vec low = SHUFFLE(square[i], square[i + bit], lanes);
            square[i + bit] = SHUFFLE(square[i], square[i + bit], lanes + bit);
            square[i] = low;
        }
    }
}

/* Each row is a vector. */
INLINE void transpose_words(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step) {
    vec square[LANES];
    UNROLLED (i, LANES) {
        square[i] = load_bytes(from + i * from_step);
    }
    transpose_vectors(square);
    UNROLLED (i, LANES) {
        memcpy(to + i * to_step, &square[i], sizeof(vec));
    }
}
