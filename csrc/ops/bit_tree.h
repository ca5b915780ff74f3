/* A set of places, as bits. Each level has a bit for every word of the one below that is not empty,
 * so the next member is found in a few steps, however far away it is. */
#pragma once

#include <string.h>

#include "array/arena.h"

typedef struct {
    uint64_t *levels[11];
    int height;
} bit_tree;

static inline bit_tree new_bit_tree(size_t highest, arena *a) {
    bit_tree t = {.height = 0};
    do {
        size_t bytes = ((highest /= 64) + 1) * sizeof(uint64_t);
        t.levels[t.height++] = memset(take_bytes(a, bytes), 0, bytes);
    } while (highest);
    return t;
}

INLINE void set_bit(const bit_tree *t, size_t place) {
    for (int level = 0; level < t->height; level++, place /= 64)
        t->levels[level][place / 64] |= UINT64_C(1) << place % 64;
}

INLINE void clear_bit(const bit_tree *t, size_t place) {
    uint64_t clears = 1;
    for (int level = 0; level < t->height; level++, place /= 64)
        clears = !(t->levels[level][place / 64] &= ~(clears << place % 64));
}

/* The first member from a place on. There must be one. */
INLINE size_t next_bit(const bit_tree *t, size_t place) {
    int level = 0;
    uint64_t bits;
    while (!(bits = t->levels[level][place / 64] >> place % 64))
        place = place / 64 + 1, level++;
    for (place += __builtin_ctzll(bits); level--;)
        place = 64 * place + __builtin_ctzll(t->levels[level][place]);
    return place;
}

/* The last member up to a place. There must be one. */
INLINE size_t previous_bit(const bit_tree *t, size_t place) {
    int level = 0;
    uint64_t bits;
    while (!(bits = t->levels[level][place / 64] << (63 - place % 64)))
        place = place / 64 - 1, level++;
    for (place -= __builtin_clzll(bits); level--;)
        place = 64 * place + 63 - __builtin_clzll(t->levels[level][place]);
    return place;
}
