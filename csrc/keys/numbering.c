#include "keys/numbering.h"

#include <stdlib.h>
#include <string.h>

#include "array/values.h"
#include "keys/table.h"

enum { BLOCK = 512, AHEAD = 32, MOST_CACHED_BITS = 15 };

static void unify_floats(word *keys, ptrdiff_t count) {
    const int64_t infinity = bits_of(INFINITY);
    for (ptrdiff_t i = 0; i < count; i++) {
        int64_t size = bits_of(keys[i]) & INT64_MAX;
        keys[i] = word_of(size > infinity ? INT64_MAX : size ? bits_of(keys[i]) : 0);
    }
}

bool reserve_groups(numbering *n, ptrdiff_t more) {
    if (n->groups + more <= n->room)
        return true;
    ptrdiff_t room = 2 * n->groups + more;
    ptrdiff_t *firsts = realloc(n->firsts, room * sizeof *firsts);
    if (firsts)
        n->firsts = firsts, n->room = room;
    return firsts;
}

INLINE int64_t key_at(const char *keys, ptrdiff_t i) {
    int64_t key;
    memcpy(&key, keys + i * sizeof key, sizeof key);
    return key;
}

INLINE void number_block(key_table *table, const char *keys, slice s, const numbering *n,
                         bool is_scrambled, bool prefetches) {
    /* A copy can live in registers. */
    key_table t = *table;
    t.is_scrambled = is_scrambled;
    int32_t *codes = n->codes + s.first;
    for (ptrdiff_t i = 0; prefetches && i < smaller(AHEAD, s.count); i++)
        prefetch_entry(&t, key_at(keys, i));
    for (ptrdiff_t i = 0; i < s.count; i++) {
        if (prefetches && i + AHEAD < s.count)
            prefetch_entry(&t, key_at(keys, i + AHEAD));
        table_entry *entry = find_entry(&t, key_at(keys, i));
        if (__builtin_expect(!entry->label, 0)) {
            n->firsts[t.count] = s.first + i;
            add_entry(&t, entry, key_at(keys, i));
        }
        codes[i] = entry->label - 1;
    }
    *table = t;
}

bool number_keys(const view *keys, ptrdiff_t length, numbering *n) {
    key_table table;
    word block[BLOCK + PLANE_SLACK], staging[BLOCK + PLANE_SLACK];
    bool has_memory = table_init(&table, false), is_float = !is_integer(keys->array.stored);
    for (ptrdiff_t first = 0; has_memory && first < length && n->groups <= MAX_GROUPS;
         first += BLOCK) {
        slice s = {first, smaller(BLOCK, length - first), 1, true};
        if (!(has_memory = table_reserve(&table, s.count) && reserve_groups(n, s.count)))
            break;
        const char *words =
            is_wide(&keys->array) && !is_float ? source_in_place(keys, &s, 1).data : NULL;
        if (!words) {
            read_slice(keys, &s, (planes){block, 0}, (char *)staging);
            if (is_float)
                unify_floats(block, s.count);
            words = (char *)block;
        }
        if (table.is_scrambled || table.bits > MOST_CACHED_BITS)
            number_block(&table, words, s, n, table.is_scrambled, true);
        else
            number_block(&table, words, s, n, false, false);
        n->groups = table.count;
    }
    table_free(&table);
    return has_memory;
}
