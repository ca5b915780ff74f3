/* A loop nest that several arrays step through together. */
#pragma once

#include "base/format.h"

enum { MAX_RANK = 64 };

enum { MAX_INPUTS = 9, MAX_OUTPUTS = 8 }; /* eight operands, and `times` */

/* The role of an array in a job. */
typedef enum {
    SLOT_MASK,
    SLOT_RESET,
    SLOT_MISSING, /* receives a flag for each result that has too few values */
    SLOT_INITIAL,
    SLOT_STATE, /* receives a stream's state; windows have only its strides, which order the lines
                 */
    SLOT_OUT,
    SLOT_X, /* the inputs follow from here, and after them any further outputs */
    SLOT_Y,
    SLOTS = SLOT_X + MAX_INPUTS + MAX_OUTPUTS - 1
} slot;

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
    int slots; /* the slots in use; the strides of later ones are not set */
    dimension *dims;
} space;

/* Adds an innermost dimension, along which no array moves yet. */
INLINE dimension *space_extend(space *s, ptrdiff_t size) {
    dimension *d = &s->dims[s->rank++];
    d->size = size;
    for (int k = 0; k < s->slots; k++)
        d->stride[k] = 0;
    return d;
}

/* The space of one array that has one dimension, which is kept in `room`. */
INLINE space space_of_line(dimension *room, ptrdiff_t size, slot s, ptrdiff_t stride) {
    space line = {0, s + 1, room};
    space_extend(&line, size)->stride[s] = stride;
    return line;
}

INLINE ptrdiff_t space_size(const space *s) {
    ptrdiff_t size = 1;
    for (int d = 0; d < s->rank; d++)
        size *= s->dims[d].size;
    return size;
}

/* The bytes that one step along `d` moves through the inputs and outputs together. */
ptrdiff_t dimension_span(const space *s, const dimension *d);

/* Puts the dimensions in memory order. */
void space_sort(space *s);

/* Merges the dimensions that every array steps through evenly. At least one remains. */
void space_merge(space *s);

/* An array's byte offset at the flat index `index`. */
ptrdiff_t space_locate(const space *s, ptrdiff_t index, slot array);
