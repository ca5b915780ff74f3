#include "keys/numbering.h"

#include "array/values.h"
#include "base/convert.h"
#include "keys/table.h"

enum { BLOCK = 256, AHEAD = 16, MOST_CACHED_BITS = 15 };

static void unify_floats(word *keys, ptrdiff_t count) {
    const int64_t infinity = bits_of(INFINITY);
    for (ptrdiff_t i = 0; i < count; i++) {
        int64_t size = bits_of(keys[i]) & INT64_MAX;
        keys[i] = word_of(size > infinity ? INT64_MAX : size ? bits_of(keys[i]) : 0);
    }
}

INLINE void number_block(key_table *table, const word *keys, ptrdiff_t count, int64_t *codes,
                         bool is_scrambled, bool prefetches) {
    /* A copy can live in registers. */
    key_table t = *table;
    t.is_scrambled = is_scrambled;
    for (ptrdiff_t i = 0; prefetches && i < smaller(AHEAD, count); i++)
        prefetch_entry(&t, bits_of(keys[i]));
    for (ptrdiff_t i = 0; i < count; i++) {
        if (prefetches && i + AHEAD < count)
            prefetch_entry(&t, bits_of(keys[i + AHEAD]));
        table_entry *entry = find_entry(&t, bits_of(keys[i]));
        if (__builtin_expect(!entry->rank, 0))
            add_entry(&t, entry, bits_of(keys[i]));
        codes[i] = entry->rank - 1;
    }
    *table = t;
}

bool number_keys(const view *keys, ptrdiff_t length, group_codes *codes) {
    key_table table;
    word block[BLOCK + PLANE_SLACK];
    int64_t found[BLOCK + PLANE_SLACK];
    bool has_memory = table_init(&table, false);
    for (ptrdiff_t first = 0; has_memory && first < length; first += BLOCK) {
        window w = {first, smaller(BLOCK, length - first), 1, true};
        if (!(has_memory = table_reserve(&table, w.count)))
            break;
        read_window(keys, &w, (planes){block, 0}, (char *)found);
        if (!is_integer(keys->array.stored))
            unify_floats(block, w.count);
        if (table.is_scrambled || table.bits > MOST_CACHED_BITS)
            number_block(&table, block, w.count, found, table.is_scrambled, true);
        else
            number_block(&table, block, w.count, found, false, false);
        int size = codes->is_long ? sizeof(int64_t) : sizeof(int32_t);
        convert()->narrow((char *)codes->data + first * size, (planes){(word *)found, 0}, w.count,
                          codes->is_long ? FORMAT_I64 : FORMAT_I32);
    }
    codes->groups = table.count;
    table_free(&table);
    return has_memory;
}

void find_firsts(const group_codes *given, ptrdiff_t *firsts) {
    const group_codes codes = *given;
    for (ptrdiff_t at = 0, next = 0; next < codes.groups; at++) {
        /* Without a branch, which many groups would make a guess. */
        firsts[next] = at;
        next += code_at(&codes, at) == next;
    }
}
