/* Element-wise arithmetic on dense items, at any alignment. `out` may be either input. */
#pragma once

#include "base/isa.h"

/* Returns the faults that the CPU does not flag itself. */
typedef unsigned binary_kernel(char *out, const char *a, const char *b, ptrdiff_t bytes);

typedef struct {
    const char *name;
    binary_kernel *kernels[FORMATS]; /* NULL where NumPy has no such loop */
} binary_op;

enum { BINARIES = 4 };

typedef struct {
    binary_op ops[BINARIES];
} binary_list;

DECLARE_PER_ISA(binary_list, binaries)
