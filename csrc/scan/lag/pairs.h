/* From a block of elements and their partners to its results, however the partners were found. */
#pragma once

#include "array/arena.h"
#include "scan/lag/kernels.h"

/* Dense items, and a byte for each. Flags are NULL if none can be set. */
typedef struct {
    const char *elements, *partners;
    const char *masked, *masked_partners, *vacant;
} pairs;

/* A thread's memory for a block. It has room for each field of `pairs`. */
typedef struct {
    const scan_job *job;
    int size;                  /* of an item */
    bool reads_elements;       /* as the kernels do */
    bool non_temporal;         /* false until the engine says otherwise */
    char blank[MAX_ITEM_SIZE]; /* NaN, NaT or 0 */
    char *elements, *partners, *masked, *masked_partners, *vacant, *resets, *missing, *staging;
    planes values, spare;
} pair_buffers;

void pair_buffers_init(pair_buffers *io, const scan_job *job, ptrdiff_t count, arena *a);

/* A slice as dense items: where they lie if they can be, and else in the buffer. */
const char *items_of(const view *v, const slice *s, char *buffer);

/* These return the faults. The first leaves the results' accumulators in `values`, and the second
 * writes them and their flags to a slice. */
unsigned show_pairs(pair_buffers *io, pairs p, ptrdiff_t count);
unsigned write_pairs(pair_buffers *io, pairs p, const view views[], const slice *s);
