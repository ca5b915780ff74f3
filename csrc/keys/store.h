/* A row of words for each of some 64-bit keys: the states of a stream's groups. */
#pragma once

#include "keys/table.h"

typedef struct {
    key_table table;
    ptrdiff_t width, capacity;
    int64_t *rows; /* dense, in the order of the table's numbers; each has its key in front */
} row_store;

/* Those that return bool say whether there was memory. If not, the store is as it was. */
bool store_init(row_store *s, ptrdiff_t width);
void store_free(row_store *s);

INLINE int64_t *row_at(const row_store *s, ptrdiff_t number) {
    return s->rows + number * (1 + s->width);
}

/* An unknown key gives zeros. */
void fetch_rows(const row_store *s, const int64_t *keys, ptrdiff_t count, int64_t *to);
bool put_rows(row_store *s, const int64_t *keys, ptrdiff_t count, const int64_t *from);
void remove_rows(row_store *s, const int64_t *keys, ptrdiff_t count);
