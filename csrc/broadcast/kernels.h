/* Element-wise arithmetic on dense items, at any alignment. `out` may be either input. */
#pragma once

#include "array/format.h"

typedef enum { BINARY_ADD, BINARY_SUBTRACT, BINARY_MULTIPLY, BINARY_DIVIDE, BINARIES } binary_kind;

/* Returns the faults that the CPU does not flag itself. */
typedef unsigned binary_kernel(char *out, const char *a, const char *b, ptrdiff_t bytes);

/* NULL where NumPy has no such loop. */
typedef binary_kernel *const binary_kernels[FORMATS][BINARIES];
