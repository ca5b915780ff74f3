/* What the lag engine knows of an operation.
 *
 * The engine pairs each element with its *partner*, which lies `periods` rows earlier in its run. A
 * place whose run has no such row is *vacant*. Both move as raw items, and so keep their bits. */
#pragma once

#include "scan/job.h"

/* The parameters. The job has the fill value as its array `initial`, in the format of x. */
enum { PERIODS, FILL_VALUE };

/* Dense items of the format `given`, which need no alignment. */
typedef struct {
    ptrdiff_t count;
    format given, result;
    bool is_datetime;
    const char *elements, *partners;
    /* NULL, or a 0 or a 1 for each result. Where it is missing, the partner is NaN, NaT or 0. */
    const char *missing;
    /* The kernel points `results` at items of the format `given`, or else leaves it NULL and fills
     * `values` with the accumulators of the format `result`. */
    const char *results;
    char *room; /* for such items; NULL if they would be rounded twice */
    planes values, spare;
} lag_block;

typedef struct {
    scan_kernels common;
    bool reads_elements; /* and not only their partners */
    /* Returns the faults. A result that its format cannot hold is FAULT_OUT_OF_RANGE. */
    unsigned (*run)(lag_block *b);
} lag_kernels;

INLINE ptrdiff_t periods_of(const word parameters[]) {
    return fmax(fmin(parameters[PERIODS], 0x1p61), -0x1p61);
}
