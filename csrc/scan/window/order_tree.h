/* The values of a window in order, for a stream. It is a weight-balanced tree, so each operation
 * takes O(log w) at worst. Equal values are in the order of their positions. */
#pragma once

#include "base/format.h"

/* By bits, −0.0 comes before 0.0. By value they are equal. */
typedef enum { UNORDERED, BY_VALUE, BY_BITS } ordering;

/* An integer that compares as the value does. */
INLINE int64_t order_key(word value, domain d, ordering order) {
    if (d != REAL)
        return bits_of(value) ^ (d == UNSIGNED ? INT64_MIN : 0);
    int64_t bits = bits_of(order == BY_VALUE ? value + 0.0 : value);
    return bits ^ (bits < 0 ? INT64_MAX : 0);
}

INLINE word real_of_key(int64_t key) { return word_of(key ^ (key < 0 ? INT64_MAX : 0)); }

typedef struct {
    int64_t key;
    ptrdiff_t position;
    uint32_t child[2];
    uint32_t size; /* of its subtree; 0 if its element is missing */
} order_node;

/* It holds positions that are fewer than `capacity` apart. Node 0 stands for no child. */
typedef struct {
    uint32_t capacity, root;
    order_node nodes[];
} order_tree;

INLINE ptrdiff_t order_tree_words(ptrdiff_t capacity) {
    return (sizeof(order_tree) + (capacity + 1) * sizeof(order_node)) / sizeof(word);
}

INLINE void clear_tree(order_tree *t, uint32_t capacity) {
    t->capacity = capacity, t->root = 0;
    t->nodes[0] = (order_node){0};
}

INLINE ptrdiff_t tree_size(const order_tree *t) { return t->nodes[t->root].size; }

INLINE uint32_t node_of(const order_tree *t, ptrdiff_t position) {
    return 1 + (size_t)position % t->capacity;
}

void add_to_tree(order_tree *t, ptrdiff_t position, int64_t key, bool is_missing);
void remove_from_tree(order_tree *t, ptrdiff_t position);

/* The node that has so many before it. */
const order_node *select_in_tree(const order_tree *t, ptrdiff_t rank);

/* How many keys are below this one, or with `or_equal` not above it. */
ptrdiff_t count_in_tree(const order_tree *t, int64_t key, bool or_equal);
