/* Kernels that convert items. No pointer needs alignment. */
#pragma once

#include "base/isa.h"

typedef struct {
    /* Contiguous items to their accumulator's planes. */
    void (*widen)(planes to, const char *from, ptrdiff_t count, format f);
    /* Planes to contiguous items, with one rounding. Returns the faults that the CPU does not flag
     * itself. */
    unsigned (*narrow)(char *to, planes from, ptrdiff_t count, format f);
    void (*widen_halves)(char *floats, const char *halves, ptrdiff_t count, format f);
    /* Re-expresses widened `from` values in the domain of `to`, ready for `narrow`. */
    unsigned (*change_domain)(planes values, ptrdiff_t count, format from, format to);
} convert_kernels;

DECLARE_PER_ISA(convert_kernels, convert)
