/* A kernel for one line gains nothing from the widest vectors, so AVX-512 borrows it from AVX2. */
#pragma once

#include "base/isa.h"
#include "base/vector.h"

/* Defines LINE_OF(name), which returns `call` for its argument `b`. */
#if LANES == 8
#define LINE_OF(name) name##_line_avx2
#define DEFINE_LINE(result, name, block, call) result LINE_OF(name)(const block *b);
#else
#define LINE_OF(name) PER_ISA(name##_line)
#define DEFINE_LINE(result, name, block, call)                                                     \
    result LINE_OF(name)(const block *b) { return call; }
#endif
