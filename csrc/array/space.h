/* A loop nest that several arrays step through together. */
#pragma once

#include "base/format.h"

enum { MAX_RANK = 64 };

/* The role of an array in a job. */
typedef enum {
    SLOT_OUT,
    SLOT_X, /* the inputs */
    SLOT_Y,
    SLOT_Z,
    SLOT_MASK,
    SLOT_RESET,
    SLOT_MISSING, /* receives a flag for each result that has too few values */
    SLOT_INITIAL,
    SLOT_STATE, /* a stream's, after the job; for windows, receives the marks of the tails */
    SLOTS
} slot;

enum { MAX_INPUTS = 3 };

typedef struct {
    char *data; /* NULL if the job has no such array */
    format stored;
    format cast; /* values pass through this format on their way in or out */
    bool swapped;
} operand;

/* Whether an input's cast is more than widening. */
INLINE bool is_lossy(const operand *o) {
    return o->cast != o->stored && o->cast != widest_of(o->stored);
}

/* Whether an input's items already are its accumulator's words. */
INLINE bool is_wide(const operand *o) {
    return o->stored == widest_of(o->stored) && parts_of(o->stored) == 1 && !is_lossy(o);
}

/* Whether an input can be read as float32, or complex64, with no loss. */
INLINE bool fits_floats(const operand *o) {
    return !is_integer(o->stored) && o->stored != widest_of(o->stored) && !is_lossy(o);
}

typedef struct {
    ptrdiff_t size;
    ptrdiff_t stride[SLOTS];
} dimension;

/* Outermost dimension first. */
typedef struct {
    int rank;
    dimension dims[MAX_RANK];
} space;

INLINE ptrdiff_t space_size(const space *s) {
    ptrdiff_t size = 1;
    for (int d = 0; d < s->rank; d++)
        size *= s->dims[d].size;
    return size;
}

/* How far one step along `d` moves through the memory that matters most. */
ptrdiff_t dimension_span(const dimension *d);

/* Puts the dimensions in memory order. */
void space_sort(space *s);

/* Merges the dimensions that every array steps through evenly. At least one remains. */
void space_merge(space *s);

/* Each array's byte offset at the flat index `index`. */
void space_locate(const space *s, ptrdiff_t index, ptrdiff_t offset[SLOTS]);
