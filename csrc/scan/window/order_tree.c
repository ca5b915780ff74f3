#include "scan/window/order_tree.h"

/* A side may weigh so many times the other. The second ratio decides between a single and a double
 * rotation. Of all whole numbers, only this pair keeps the balance (Hirai and Yamamoto, 2011). */
enum { MOST_IMBALANCE = 3, DOUBLE_ROTATION = 2 };

INLINE ptrdiff_t weight(const order_node *n, uint32_t at, int side) {
    return (ptrdiff_t)n[n[at].child[side]].size + 1;
}

INLINE void recount(order_node *n, uint32_t at) {
    n[at].size = weight(n, at, 0) + weight(n, at, 1) - 1;
}

/* The functions that change a subtree return its new root. This one raises a child. */
static uint32_t rotate(order_node *n, uint32_t at, int side) {
    uint32_t raised = n[at].child[side];
    n[at].child[side] = n[raised].child[!side];
    n[raised].child[!side] = at;
    recount(n, at), recount(n, raised);
    return raised;
}

/* For a node whose `side` may have become too heavy, by one. */
INLINE uint32_t balance(order_node *n, uint32_t at, int side) {
    recount(n, at);
    if (weight(n, at, side) <= MOST_IMBALANCE * weight(n, at, !side))
        return at;
    uint32_t heavy = n[at].child[side];
    if (weight(n, heavy, !side) >= DOUBLE_ROTATION * weight(n, heavy, side))
        n[at].child[side] = rotate(n, heavy, !side);
    return rotate(n, at, side);
}

INLINE int side_for(const order_node *n, uint32_t at, uint32_t node) {
    return (n[node].key > n[at].key) |
           ((n[node].key == n[at].key) & (n[node].position > n[at].position));
}

static uint32_t insert(order_node *n, uint32_t at, uint32_t node) {
    if (!at)
        return node;
    int side = side_for(n, at, node);
    n[at].child[side] = insert(n, n[at].child[side], node);
    return balance(n, at, side);
}

static uint32_t erase(order_node *n, uint32_t at, uint32_t node) {
    if (at != node) {
        int side = side_for(n, at, node);
        n[at].child[side] = erase(n, n[at].child[side], node);
        return balance(n, at, !side);
    }
    /* Its neighbour on the heavier side takes its place. */
    int side = weight(n, at, 1) > weight(n, at, 0);
    uint32_t heir = n[at].child[side];
    if (!heir)
        return 0;
    while (n[heir].child[!side])
        heir = n[heir].child[!side];
    uint32_t rest = erase(n, n[at].child[side], heir);
    n[heir].child[side] = rest, n[heir].child[!side] = n[at].child[!side];
    return balance(n, heir, !side);
}

void add_to_tree(order_tree *t, ptrdiff_t position, int64_t key, bool is_missing) {
    uint32_t node = node_of(t, position);
    t->nodes[node] = (order_node){key, position, {0, 0}, !is_missing};
    if (!is_missing)
        t->root = insert(t->nodes, t->root, node);
}

void remove_from_tree(order_tree *t, ptrdiff_t position) {
    uint32_t node = node_of(t, position);
    if (t->nodes[node].size)
        t->root = erase(t->nodes, t->root, node);
}

const order_node *select_in_tree(const order_tree *t, ptrdiff_t rank) {
    uint32_t at = t->root;
    for (ptrdiff_t before; rank != (before = weight(t->nodes, at, 0) - 1);) {
        at = t->nodes[at].child[rank > before];
        rank -= rank > before ? before + 1 : 0;
    }
    return &t->nodes[at];
}

ptrdiff_t count_in_tree(const order_tree *t, int64_t key, bool or_equal) {
    ptrdiff_t count = 0;
    for (uint32_t at = t->root; at;) {
        bool is_counted = t->nodes[at].key < key || (or_equal && t->nodes[at].key == key);
        count += is_counted ? weight(t->nodes, at, 0) : 0;
        at = t->nodes[at].child[is_counted];
    }
    return count;
}
