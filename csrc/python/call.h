/* One run of a kernel, as its arguments are read and checked. */
#pragma once

#include "python/arrays.h"
#include "python/options.h"

/* The axis of a line that winds through all of them, in C order. */
enum { FLATTENED = MAX_RANK };

typedef struct {
    /* The caller sets these. */
    holder *held;
    const kernel *kernel;
    const array_arguments *given;
    bool is_nullable;           /* the results go to a container that can show which are missing */
    struct state_object *state; /* NULL unless this is a push */
    PyObject *as_object;        /* the kernel, for a state to keep */

    /* The operands, which all take the elements' type; then the settings. */
    int operands, inputs;
    PyArrayObject *input[MAX_OPERANDS];
    /* NULL where there is none. */
    PyArrayObject *initial, *reset, *offsets, *codes, *times, *mask;
    PyArrayObject *nan_settings; /* flags, where a setting is NaN */

    PyArray_Descr *given_type; /* that of x, which a stream's chunks must share */
    PyArray_Descr *time_type;  /* that of the results, if x holds times */
    shape shape, section;      /* of the operands together, and that without the line */
    int axis;
    axis_set along;
    npy_intp length;
    scan_job job; /* but for its arrays */
} scan_call;

INLINE PyArray_Descr *result_type(const scan_call *c, int output) {
    bool is_datetime = c->job.is_datetime && !gives_int64(c->job.op->traits, output);
    return is_datetime ? c->time_type : type_of(result_format(&c->job, output));
}
