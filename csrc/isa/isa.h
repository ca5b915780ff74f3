/* The kernels of each instruction set. Every *.simd.c file is compiled once for each. */
#pragma once

#include "array/convert.h"
#include "broadcast/kernels.h"
#include "reduce/kernels.h"
#include "scan/kernels.h"

/* The name of a table in the instruction set being compiled: PER_ISA(sum) is sum_avx2. */
#define PER_ISA(name) JOIN_EXPANDED(name, ISA)
#define JOIN_EXPANDED(a, b) JOIN(a, b)
#define JOIN(a, b) a##_##b

typedef struct {
    int lanes; /* words in a vector */
    const convert_kernels *convert;
    const move_kernels *move;
    const plane_kernels *plane;
    /* By scan, then by domain. NULL where a scan does not take a domain. */
    const scan_kernels *const *scan[SCANS];
    const fold_kernels *const *fold[SCANS];
    binary_kernel *const (*binary)[BINARIES];
} kernel_table;

/* The table in use. */
extern const kernel_table *isa;

/* The instruction sets that this CPU can run, slowest first. NULL past the last. */
const char *supported_isa(int index);

bool select_isa(const char *name);
const char *selected_isa(void);
