/* A hash table from 64-bit keys to numbers, with linear probing. */
#pragma once

#include "base/format.h"

typedef struct {
    int64_t key;
    ptrdiff_t label; /* the key's number plus one; 0 in an empty entry */
} table_entry;

typedef struct {
    table_entry *entries;
    int bits;
    ptrdiff_t count;
    /* The hash starts as one multiplication, which spreads most evenly spaced keys without a
     * collision. If it crowds the keys instead, the table is rebuilt with a thorough hash. */
    bool is_scrambled;
    ptrdiff_t displacement; /* of all the keys from their homes */
} key_table;

/* Those that return bool say whether there was memory. If not, the table is as it was. */
bool table_init(key_table *t, bool is_scrambled);
bool table_copy(key_table *t, const key_table *from);
void table_free(key_table *t);

INLINE size_t home_of(const key_table *t, int64_t key) {
    const uint64_t golden = 0x9e3779b97f4a7c15;
    uint64_t hash = key * golden;
    if (t->is_scrambled) {
        hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
        hash = (hash ^ hash >> 32) * golden;
    }
    return hash >> (64 - t->bits);
}

INLINE size_t table_mask(const key_table *t) { return ((size_t)1 << t->bits) - 1; }

/* The key's entry, or the empty one that it would take. */
INLINE table_entry *find_entry(const key_table *t, int64_t key) {
    size_t at = home_of(t, key);
    while (__builtin_expect(t->entries[at].key != key, 0) && t->entries[at].label)
        at = (at + 1) & table_mask(t);
    return &t->entries[at];
}

/* For a table in which several entries may have one key, as they may share a hash. */
INLINE table_entry *next_entry(const key_table *t, const table_entry *entry) {
    return &t->entries[(entry - t->entries + 1) & table_mask(t)];
}

INLINE table_entry *find_empty_entry(const key_table *t, int64_t key) {
    table_entry *entry = &t->entries[home_of(t, key)];
    while (entry->label)
        entry = next_entry(t, entry);
    return entry;
}

INLINE void prefetch_entry(const key_table *t, int64_t key) {
    __builtin_prefetch(&t->entries[home_of(t, key)]);
}

/* Gives the next number to a key, whose empty entry has been found. There must be room. */
INLINE void add_entry(key_table *t, table_entry *entry, int64_t key) {
    t->displacement += (entry - t->entries - home_of(t, key)) & table_mask(t);
    *entry = (table_entry){key, ++t->count};
}

/* Makes room for so many more keys, and spreads those that crowd. It may move the entries. */
bool table_reserve(key_table *t, ptrdiff_t more);

/* The other keys keep their numbers. */
void remove_entry(key_table *t, table_entry *entry);
