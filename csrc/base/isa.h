/* The instruction set in use. Every *.simd.c file is compiled once for each that the build has. */
#pragma once

#include "base/format.h"

/* A name in the instruction set being compiled: PER_ISA(move) is move_avx2. */
#define PER_ISA(name) JOIN_EXPANDED(name, ISA)
#define JOIN_EXPANDED(a, b) JOIN(a, b)
#define JOIN(a, b) a##_##b

/* That name in every instruction set, slowest first, each after `prefix`. */
#ifdef __x86_64__
#define EACH_ISA(prefix, name) prefix name##_baseline, prefix name##_avx2, prefix name##_avx512
enum { ISAS = 3 };
#else
#define EACH_ISA(prefix, name) prefix name##_baseline
enum { ISAS = 1 };
#endif

extern struct isa_choice {
    int index; /* in EACH_ISA */
    int lanes; /* words in a vector */
    /* Intel's cores fetch faster from several pages at once. AMD's lose as much by it. */
    bool prefetches_in_parts;
} isa;

/* Declares the tables PER_ISA(name), and a function `name` that gives the one in use. */
#define DECLARE_PER_ISA(type, name)                                                                \
    extern const type EACH_ISA(, name);                                                            \
    INLINE const type *name(void) {                                                                \
        static const type *const tables[] = {EACH_ISA(&, name)};                                   \
        return tables[isa.index];                                                                  \
    }

/* The instruction sets that this CPU can run, slowest first. NULL past the last. */
const char *supported_isa(int index);

bool select_isa(const char *name);
