/* Checks an operation's record once, and works out all that follows from it. Built-in operations
 * and those that are made at run time take this same way. */
#pragma once

#include "scan/job.h"

typedef struct {
    const scan_op *records[ISAS];
    void *context; /* for its kernels */
    int parameters;
    int duration;       /* the place of that parameter, or -1 */
    engine_kind engine; /* of a call on numbers without groups */
    bool may_lack;      /* a result is missing where it has too few values */
} registered_op;

INLINE const scan_op *record_of(const registered_op *r) { return r->records[isa.index]; }

/* Only the tree can take a line that winds through every axis at full speed. */
INLINE bool flattens(const registered_op *r) { return r->engine == ENGINE_TREE; }

/* The records and the context must outlive `r`. Returns why they make no sense, or NULL. */
const char *register_op(registered_op *r, const scan_op *const records[ISAS], void *context);

/* Gives a job its kernels and their engine. */
void choose_kernels(scan_job *job);
