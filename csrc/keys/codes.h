/* For each position, the number of its group. */
#pragma once

#include "base/format.h"

typedef struct {
    void *data; /* int32_t, or int64_t if `is_long`; NULL if there are no groups */
    bool is_long;
    ptrdiff_t groups;
} group_codes;

INLINE int64_t code_at(const group_codes *c, ptrdiff_t at) {
    return c->is_long ? ((int64_t *)c->data)[at] : ((int32_t *)c->data)[at];
}

INLINE void set_code(const group_codes *c, ptrdiff_t at, int64_t code) {
    if (c->is_long)
        ((int64_t *)c->data)[at] = code;
    else
        ((int32_t *)c->data)[at] = code;
}
