#include "array/space.h"

#include <stdlib.h>

ptrdiff_t dimension_span(const dimension *d) {
    return labs(d->stride[SLOT_X]) + labs(d->stride[SLOT_Y]) + labs(d->stride[SLOT_Z]) +
           labs(d->stride[SLOT_OUT]);
}

/* The arrays that move along both vote, and the spans break a tie. */
static bool lies_inside(const dimension *a, const dimension *b) {
    int votes = 0;
    for (slot s = SLOT_OUT; s <= SLOT_Z; s++) {
        ptrdiff_t along_a = labs(a->stride[s]), along_b = labs(b->stride[s]);
        if (along_a && along_b)
            votes += (along_a < along_b) - (along_a > along_b);
    }
    return votes ? votes > 0 : dimension_span(a) < dimension_span(b);
}

void space_sort(space *s) {
    for (int next = 1; next < s->rank; next++) {
        dimension moving = s->dims[next];
        int d = next;
        for (; d > 0 && lies_inside(&s->dims[d - 1], &moving); d--)
            s->dims[d] = s->dims[d - 1];
        s->dims[d] = moving;
    }
}

static bool continues(const dimension *outer, const dimension *inner) {
    for (int k = 0; k < SLOTS; k++)
        if (outer->stride[k] != inner->stride[k] * inner->size)
            return false;
    return true;
}

void space_merge(space *s) {
    int rank = 0;
    for (int d = 0; d < s->rank; d++) {
        dimension next = s->dims[d];
        if (next.size == 1)
            continue;
        if (rank && continues(&s->dims[rank - 1], &next))
            next.size *= s->dims[--rank].size;
        s->dims[rank++] = next;
    }
    if (!rank)
        s->dims[rank++] = (dimension){.size = 1};
    s->rank = rank;
}

void space_locate(const space *s, ptrdiff_t index, ptrdiff_t offset[SLOTS]) {
    for (int k = 0; k < SLOTS; k++)
        offset[k] = 0;
    for (int d = s->rank - 1; index; d--) {
        const dimension *dim = &s->dims[d];
        ptrdiff_t steps = d ? index % dim->size : index;
        index = d ? index / dim->size : 0;
        for (int k = 0; k < SLOTS; k++)
            offset[k] += steps * dim->stride[k];
    }
}
