#include "keys/store.h"

#include <stdlib.h>
#include <string.h>

#include "parallel/pages.h"

enum { AHEAD = 16, FEWEST_ROWS = 4 };

bool store_init(row_store *s, ptrdiff_t width) {
    *s = (row_store){.width = width};
    return table_init(&s->table, true);
}

void store_free(row_store *s) {
    table_free(&s->table);
    free(s->rows);
}

/* Looks a key up. It also prefetches for later keys: first their entries, and nearer the time their
 * rows. */
INLINE table_entry *look_up(const row_store *s, const int64_t *keys, ptrdiff_t i, ptrdiff_t count) {
    if (i + 2 * AHEAD < count) {
        prefetch_entry(&s->table, keys[i + 2 * AHEAD]);
        ptrdiff_t label = s->table.entries[home_of(&s->table, keys[i + AHEAD])].label;
        if (s->rows)
            __builtin_prefetch(row_at(s, larger(label - 1, 0)));
    }
    return find_entry(&s->table, keys[i]);
}

void fetch_rows(const row_store *s, const int64_t *keys, ptrdiff_t count, int64_t *to) {
    for (ptrdiff_t i = 0; i < count; i++, to += s->width) {
        ptrdiff_t label = look_up(s, keys, i, count)->label;
        if (label)
            memcpy(to, row_at(s, label - 1) + 1, s->width * sizeof *to);
        else
            memset(to, 0, s->width * sizeof *to);
    }
}

static bool make_room(row_store *s, ptrdiff_t more) {
    ptrdiff_t wanted = larger(s->table.count + more, FEWEST_ROWS);
    if (wanted > s->capacity || 4 * wanted < s->capacity) {
        ptrdiff_t capacity = wanted + s->table.count / 2;
        size_t bytes = capacity * (1 + s->width) * sizeof *s->rows;
        int64_t *rows = realloc(s->rows, bytes);
        if (!rows)
            return false;
        prefer_huge_pages((char *)rows, bytes);
        s->rows = rows;
        s->capacity = capacity;
    }
    return table_reserve(&s->table, more);
}

bool put_rows(row_store *s, const int64_t *keys, ptrdiff_t count, const int64_t *from) {
    if (!make_room(s, count))
        return false;
    for (ptrdiff_t i = 0; i < count; i++, from += s->width) {
        table_entry *entry = look_up(s, keys, i, count);
        if (!entry->label)
            add_entry(&s->table, entry, keys[i]);
        int64_t *row = row_at(s, entry->label - 1);
        row[0] = keys[i];
        memcpy(row + 1, from, s->width * sizeof *from);
    }
    return true;
}

void remove_rows(row_store *s, const int64_t *keys, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++) {
        table_entry *entry = look_up(s, keys, i, count);
        if (!entry->label)
            continue;
        /* The last row fills the gap. */
        const int64_t *last = row_at(s, s->table.count - 1);
        find_entry(&s->table, last[0])->label = entry->label;
        memmove(row_at(s, entry->label - 1), last, (1 + s->width) * sizeof *last);
        remove_entry(&s->table, entry);
    }
    /* If there is no memory to shrink with, it stays large. */
    make_room(s, 0);
}
