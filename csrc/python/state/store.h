/* A row of words for each of a stream's keys. An integer key is its own token in the hash table,
 * and any other has its hash for one. */
#pragma once

#include "python/state/keys.h"

#include "keys/table.h"

/* Both are NULL for an integer. */
typedef struct {
    PyObject *value, *shown;
} key_object;

typedef struct {
    key_table table;
    ptrdiff_t width, capacity; /* of a row's payload in words, and in rows */
    int64_t *rows;             /* dense */
    key_object *objects;       /* of each row; NULL until a key is no integer */
    int64_t marks;             /* how many `visit_keys` has given out */
} key_store;

/* The words of a row. */
enum { TOKEN, MARK, PAYLOAD };

INLINE int64_t *row_at(const key_store *s, ptrdiff_t row) {
    return s->rows + row * (PAYLOAD + s->width);
}

INLINE void *payload_at(const key_store *s, ptrdiff_t row) { return row_at(s, row) + PAYLOAD; }

/* Its two ends, which as a rule is all of it. */
INLINE void prefetch_row(const key_store *s, ptrdiff_t row) {
    __builtin_prefetch(row_at(s, row) + MARK, 1);
    __builtin_prefetch(row_at(s, row + 1) - 1, 1);
}

INLINE ptrdiff_t count_rows(const key_store *s) { return s->table.count; }

bool store_init(key_store *s);
void store_free(key_store *s);

/* For a store that has no rows. */
void set_width(key_store *s, ptrdiff_t width);

enum { UNKNOWN_KEY = -1, KEY_ERROR = -2 };

/* The row of one of the keys, UNKNOWN_KEY or KEY_ERROR. */
ptrdiff_t find_row(key_store *s, const key_list *keys, ptrdiff_t index);

/* Numbers the keys in order of first appearance, and gives new ones the last rows, with payloads of
 * zeros. It fills in the optional `codes` of the keys, and for each number its row and an
 * optional copy of its payload. Returns how many numbers there are, or -1. */
ptrdiff_t visit_keys(key_store *s, const key_list *keys, int32_t *codes, ptrdiff_t *rows,
                     word *payloads);

/* The row here of the key in another store's row, which is added if need be; or KEY_ERROR. */
ptrdiff_t adopt_key(key_store *s, const key_store *from, ptrdiff_t row);

/* The last row takes its place. */
void remove_row(key_store *s, ptrdiff_t row);

/* Gives back memory, if most of the rows have gone. */
void trim_store(key_store *s);

/* The first keys, as `carry` shows them: an int64 array, or a list if some are no integers. */
PyObject *list_keys(holder *held, const key_store *s, ptrdiff_t count);
