/* A kernel for a few lines cannot fill the widest vectors, so AVX-512 borrows such kernels from
 * AVX2. */
#pragma once

#include "base/isa.h"
#include "base/vector.h"

/* DEFINE_LINE defines LINE_OF(name), which returns `call` for its argument `b`. */
#if LANES == 8
#define NARROWER(name) name##_avx2
#define DEFINE_LINE(result, name, block, call) result LINE_OF(name)(const block *b);
#else
#define NARROWER(name) PER_ISA(name)
#define DEFINE_LINE(result, name, block, call)                                                     \
    result LINE_OF(name)(const block *b) { return call; }
#endif

#define LINE_OF(name) NARROWER(name##_line)
