#include "keys/table.h"

#include <stdlib.h>
#include <string.h>

#include "parallel/pages.h"

/* A table that fits the cache can afford to be sparse. */
enum { FEWEST_BITS = 4, MOST_SPARSE_BITS = 15, TOLERATED_DISPLACEMENT = 3 };

static int bits_for(ptrdiff_t count) {
    int bits = FEWEST_BITS;
    while (count > (ptrdiff_t)1 << (bits - (bits < MOST_SPARSE_BITS ? 3 : 1)))
        bits++;
    return bits;
}

static bool rebuild(key_table *t, int bits, bool is_scrambled) {
    size_t bytes = sizeof(table_entry) << bits;
    key_table next = {calloc(1, bytes), bits, 0, is_scrambled, 0};
    if (!next.entries)
        return false;
    prefer_huge_pages((char *)next.entries, bytes);
    for (size_t at = 0; t->entries && at <= table_mask(t); at++) {
        table_entry old = t->entries[at];
        if (!old.label)
            continue;
        table_entry *entry = find_empty_entry(&next, old.key);
        add_entry(&next, entry, old.key);
        entry->label = old.label;
    }
    free(t->entries);
    *t = next;
    return true;
}

bool table_init(key_table *t, bool is_scrambled) {
    *t = (key_table){0};
    return rebuild(t, FEWEST_BITS, is_scrambled);
}

bool table_copy(key_table *t, const key_table *from) {
    size_t bytes = sizeof(table_entry) << from->bits;
    table_entry *entries = malloc(bytes);
    if (!entries)
        return false;
    *t = *from;
    t->entries = memcpy(entries, from->entries, bytes);
    return true;
}

void table_free(key_table *t) { free(t->entries); }

bool table_reserve(key_table *t, ptrdiff_t more) {
    bool is_crowded = !t->is_scrambled && t->displacement > TOLERATED_DISPLACEMENT * t->count;
    int bits = bits_for(t->count + more);
    /* The table shrinks late, or keys that come and go would have it rebuilt each time. */
    bool fits = bits <= t->bits && t->bits <= larger(bits + 2, MOST_SPARSE_BITS);
    return (fits && !is_crowded) ||
           rebuild(t, fits ? t->bits : bits, t->is_scrambled || is_crowded);
}

void remove_entry(key_table *t, table_entry *entry) {
    size_t hole = entry - t->entries, mask = table_mask(t);
    /* Later entries move into the hole, unless that would put them before their homes. */
    for (size_t at = (hole + 1) & mask; t->entries[at].label; at = (at + 1) & mask) {
        if (((at - home_of(t, t->entries[at].key)) & mask) >= ((at - hole) & mask)) {
            t->entries[hole] = t->entries[at];
            hole = at;
        }
    }
    t->entries[hole] = (table_entry){0};
    t->count--;
}
