/* A scan's request, once it has been read and checked. */
#pragma once

#include "python/arrays.h"
#include "scan/job.h"

/* The fields of the package's Scan. */
enum {
    FUNCTION,
    X,
    OWN,
    AXIS,
    DTYPE,
    OUT,
    EXCLUSIVE,
    REVERSE,
    INCLUDE_INITIAL,
    INITIAL,
    RESET,
    OFFSETS,
    NAN_POLICY,
    BY,
    TIMES,
    MASK,
    LACKING,
    PUSH,
    IS_TIME,
    GROUPS,
    DURATION,
    MARKS,
    SECOND,
    FIELDS
};

/* The axis of a line that winds through all of them, in C order. */
enum { FLATTENED = MAX_RANK };

typedef struct {
    holder held;
    PyObject *field[FIELDS];
    bool goes_through_numpy; /* or the gate; if so, the rest has not been read */
    bool include_initial;
    PyArray_Descr *dtype; /* NULL if none was asked for */
    format given;         /* the type that a stream's chunks must share */

    /* x and the other operands, which all take the elements' type; then the settings. */
    int operands, inputs;
    PyArrayObject *input[MAX_INPUTS];
    /* NULL where there is none. */
    PyArrayObject *initial, *reset, *offsets, *codes, *times, *mask, *lacking, *marks;

    shape shape, section; /* of the operands together, and that without the line */
    int axis;
    axis_set along;
    npy_intp length;
    scan_job job; /* but for its arrays */
} scan_call;
