#include "array/space.h"

#include <stdlib.h>

ptrdiff_t dimension_span(const space *s, const dimension *d) {
    ptrdiff_t span = 0;
    for (int k = SLOT_OUT; k < s->slots; k++)
        span += llabs(d->stride[k]);
    return span;
}

/* Whether dimension `a` should be the inner one. Each array that moves along both votes for its
 * smaller stride, and the spans break a tie. */
static bool lies_inside(const space *s, const dimension *a, const dimension *b) {
    int votes = 0;
    for (int k = SLOT_OUT; k < s->slots; k++) {
        ptrdiff_t along_a = llabs(a->stride[k]), along_b = llabs(b->stride[k]);
        if (along_a && along_b)
            votes += (along_a < along_b) - (along_a > along_b);
    }
    return votes ? votes > 0 : dimension_span(s, a) < dimension_span(s, b);
}

void space_sort(space *s) {
    for (int next = 1; next < s->rank; next++) {
        dimension moving = s->dims[next];
        int d = next;
        for (; d > 0 && lies_inside(s, &s->dims[d - 1], &moving); d--)
            s->dims[d] = s->dims[d - 1];
        s->dims[d] = moving;
    }
}

static bool continues(const space *s, const dimension *outer, const dimension *inner) {
    for (int k = 0; k < s->slots; k++)
        if (outer->stride[k] != inner->stride[k] * inner->size)
            return false;
    return true;
}

void space_merge(space *s) {
    int rank = 0;
    for (int d = 0; d < s->rank; d++) {
        dimension *next = &s->dims[d];
        if (next->size == 1)
            continue;
        if (rank && continues(s, &s->dims[rank - 1], next))
            next->size *= s->dims[--rank].size;
        if (rank++ < d)
            s->dims[rank - 1] = *next;
    }
    if (!(s->rank = rank))
        space_extend(s, 1);
}

ptrdiff_t space_locate(const space *s, ptrdiff_t index, slot array) {
    ptrdiff_t offset = 0;
    for (int d = s->rank - 1; index; d--) {
        const dimension *dim = &s->dims[d];
        offset += (d ? index % dim->size : index) * dim->stride[array];
        index = d ? index / dim->size : 0;
    }
    return offset;
}
