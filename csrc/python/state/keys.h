/* The keys and the times that a call on a State brings. The package reads any that are not in one
 * of the plainest forms. */
#pragma once

#include "python/arrays.h"

PyObject *py_use_readers(PyObject *module, PyObject *args);

/* Some keys, which may repeat. With neither integers nor columns, they are all the integer 0: the
 * one key of a state that has no `by`. */
typedef struct {
    ptrdiff_t count;
    int arrays; /* of keys, as the user gave them */
    const int64_t *integers;
    PyObject *columns;    /* a tuple of lists or 1-D arrays; several give tuples for keys */
    PyArrayObject *codes; /* optional: the key of each row, if these are the distinct ones */
} key_list;

#define NO_KEYS ((key_list){.count = 1})

/* Whether it is one number, key or time, and not an array of them. */
bool is_single(PyObject *value);

/* A scalar becomes a list of it, and so does each in a tuple. */
PyObject *with_scalars_listed(holder *held, PyObject *value);

/* Gives `by` as a Codes, or else as a tuple of columns whose keys are quicker to look up row by row
 * than to number first. */
PyObject *prepare_keys(holder *held, PyObject *by);

/* Takes what that gives, or None. */
bool read_keys(holder *held, PyObject *prepared, key_list *keys);

/* One of the keys that have columns, as the user gave it. A new reference. */
PyObject *key_at(const key_list *keys, ptrdiff_t index);

/* What a key is compared by, and how `carry` shows it. New references. */
PyObject *value_of_key(PyObject *key);
PyObject *shown_key(PyObject *key);

/* One time or several, as a 1-D array of a stream's type. */
PyArrayObject *read_stream_times(holder *held, PyObject *times, PyObject *clock);
