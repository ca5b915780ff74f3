#include "python/state/store.h"

#include "keys/numbering.h"
#include "parallel/pages.h"

enum { AHEAD = 32, BATCH = 256 };

bool store_init(key_store *s) {
    *s = (key_store){0};
    return table_init(&s->table, true) || PyErr_NoMemory();
}

static key_object object_at(const key_store *s, ptrdiff_t row) {
    return s->objects ? s->objects[row] : (key_object){0};
}

static void release_object(key_object object) {
    Py_XDECREF(object.value);
    Py_XDECREF(object.shown);
}

void store_free(key_store *s) {
    for (ptrdiff_t row = 0; s->objects && row < count_rows(s); row++)
        release_object(s->objects[row]);
    table_free(&s->table);
    free(s->rows);
    free(s->objects);
}

void set_width(key_store *s, ptrdiff_t width) {
    if (width != s->width)
        s->width = width, s->capacity = 0;
}

/* If there is no memory, the store still has room for the lesser of the two capacities. */
static bool resize(key_store *s, ptrdiff_t capacity, bool has_objects) {
    size_t bytes = capacity * (PAYLOAD + s->width) * sizeof *s->rows;
    s->capacity = smaller(s->capacity, capacity);
    int64_t *rows = realloc(s->rows, bytes);
    if (!rows)
        return false;
    prefer_huge_pages((char *)(s->rows = rows), bytes);
    if (has_objects) {
        key_object *objects = s->objects ? realloc(s->objects, capacity * sizeof *objects)
                                         : calloc(capacity, sizeof *objects);
        if (!objects)
            return false;
        s->objects = objects;
    }
    if (!table_reserve(&s->table, capacity - count_rows(s)))
        return false;
    s->capacity = capacity;
    return true;
}

void trim_store(key_store *s) {
    if (s->capacity > 4 * (count_rows(s) + 1))
        resize(s, 2 * count_rows(s) + 1, s->objects);
}

/* Takes over the object's references, even if it fails. */
static ptrdiff_t add_row(key_store *s, int64_t token, key_object object) {
    ptrdiff_t row = count_rows(s);
    bool has_objects = s->objects || object.value;
    if ((row == s->capacity || (has_objects && !s->objects)) &&
        !resize(s, larger(s->capacity, row + row / 2 + 1), has_objects)) {
        release_object(object);
        return PyErr_NoMemory(), KEY_ERROR;
    }
    add_entry(&s->table, find_empty_entry(&s->table, token), token);
    memset(row_at(s, row), 0, (PAYLOAD + s->width) * sizeof *s->rows);
    row_at(s, row)[TOKEN] = token;
    if (has_objects)
        s->objects[row] = object;
    return row;
}

INLINE ptrdiff_t look_up(const key_store *s, int64_t token, PyObject *value) {
    const table_entry *entry = &s->table.entries[home_of(&s->table, token)];
    for (; entry->label; entry = next_entry(&s->table, entry)) {
        if (entry->key != token)
            continue;
        PyObject *known = object_at(s, entry->label - 1).value;
        int is_same =
            known && value ? PyObject_RichCompareBool(known, value, Py_EQ) : known == value;
        if (is_same)
            return is_same < 0 ? KEY_ERROR : entry->label - 1;
    }
    return UNKNOWN_KEY;
}

INLINE ptrdiff_t find_integer(key_store *s, const key_list *keys, ptrdiff_t index, bool adds) {
    int64_t token = keys->integers ? keys->integers[index] : 0;
    if (index + AHEAD < keys->count)
        prefetch_entry(&s->table, keys->integers[index + AHEAD]);
    ptrdiff_t row = look_up(s, token, NULL);
    return row == UNKNOWN_KEY && adds ? add_row(s, token, (key_object){0}) : row;
}

static ptrdiff_t find_value(key_store *s, PyObject *key, PyObject *value, bool adds) {
    int is_object = true;
    int64_t token = PyLong_Check(value) ? PyLong_AsLongLongAndOverflow(value, &is_object) : 0;
    if (is_object && (token = PyObject_Hash(value)) == -1)
        return KEY_ERROR;
    ptrdiff_t row = look_up(s, token, is_object ? value : NULL);
    if (row != UNKNOWN_KEY || !adds)
        return row;
    PyObject *shown = is_object ? shown_key(key) : NULL;
    if (is_object && !shown)
        return KEY_ERROR;
    return add_row(s, token, (key_object){is_object ? Py_NewRef(value) : NULL, shown});
}

static ptrdiff_t find_object(key_store *s, const key_list *keys, ptrdiff_t index, bool adds) {
    PyObject *key = key_at(keys, index), *value = key ? value_of_key(key) : NULL;
    ptrdiff_t row = value ? find_value(s, key, value, adds) : KEY_ERROR;
    Py_XDECREF(value);
    Py_XDECREF(key);
    return row;
}

ptrdiff_t find_row(key_store *s, const key_list *keys, ptrdiff_t index) {
    return (keys->columns ? find_object : find_integer)(s, keys, index, false);
}

/* Rows are fetched a batch at a time, so that the waits for memory overlap. */
static bool find_batch(key_store *s, const key_list *keys, ptrdiff_t first, ptrdiff_t count,
                       ptrdiff_t *found) {
    for (ptrdiff_t k = 0; k < count; k++) {
        found[k] = keys->columns ? find_object(s, keys, first + k, true)
                                 : find_integer(s, keys, first + k, true);
        if (found[k] == KEY_ERROR)
            return false;
        prefetch_row(s, found[k]);
    }
    return true;
}

ptrdiff_t visit_keys(key_store *s, const key_list *keys, int32_t *codes, ptrdiff_t *rows,
                     word *payloads) {
    /* A row's mark is above this once the row has been visited, by its number and one. */
    const int64_t marks = s->marks;
    ptrdiff_t groups = 0, found[BATCH];
    s->marks += keys->count;
    for (ptrdiff_t index = 0; index < keys->count; index++) {
        if (index % BATCH == 0 &&
            !find_batch(s, keys, index, smaller(BATCH, keys->count - index), found))
            return -1;
        ptrdiff_t row = found[index % BATCH];
        int64_t *mark = row_at(s, row) + MARK;
        if (*mark <= marks) {
            if (groups == MAX_GROUPS)
                return PyErr_Format(PyExc_ValueError, "by has more than %d groups", MAX_GROUPS), -1;
            if (payloads)
                memcpy(payloads + groups * s->width, payload_at(s, row), s->width * sizeof(word));
            rows[groups++] = row;
            *mark = marks + groups;
        }
        if (codes)
            codes[index] = *mark - marks - 1;
    }
    return groups;
}

ptrdiff_t adopt_key(key_store *s, const key_store *from, ptrdiff_t row) {
    key_object object = object_at(from, row);
    int64_t token = row_at(from, row)[TOKEN];
    ptrdiff_t own = look_up(s, token, object.value);
    if (own != UNKNOWN_KEY)
        return own;
    return add_row(s, token, (key_object){Py_XNewRef(object.value), Py_XNewRef(object.shown)});
}

static table_entry *entry_of(const key_store *s, ptrdiff_t row) {
    table_entry *entry = &s->table.entries[home_of(&s->table, row_at(s, row)[TOKEN])];
    while (entry->label != row + 1)
        entry = next_entry(&s->table, entry);
    return entry;
}

void remove_row(key_store *s, ptrdiff_t row) {
    ptrdiff_t last = count_rows(s) - 1;
    key_object object = object_at(s, row);
    remove_entry(&s->table, entry_of(s, row));
    if (row < last) {
        entry_of(s, last)->label = row + 1;
        memcpy(row_at(s, row), row_at(s, last), (PAYLOAD + s->width) * sizeof *s->rows);
        if (s->objects)
            s->objects[row] = s->objects[last];
    }
    /* Last, since this may run any code. */
    release_object(object);
}

PyObject *list_keys(holder *held, const key_store *s, ptrdiff_t count) {
    if (!s->objects) {
        PyArrayObject *integers = new_line(held, count, FORMAT_I64);
        for (ptrdiff_t row = 0; integers && row < count; row++)
            ((int64_t *)PyArray_DATA(integers))[row] = row_at(s, row)[TOKEN];
        return (PyObject *)integers;
    }
    PyObject *keys = hold(held, PyList_New(count));
    for (ptrdiff_t row = 0; keys && row < count; row++) {
        PyObject *shown = s->objects[row].shown;
        if (!(shown = shown ? Py_NewRef(shown) : PyLong_FromLongLong(row_at(s, row)[TOKEN])))
            return NULL;
        PyList_SetItem(keys, row, shown);
    }
    return keys;
}
