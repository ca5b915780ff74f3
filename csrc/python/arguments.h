/* A call's arguments by their roles, before any has been read. All are borrowed. */
#pragma once

#include "python/binding.h"

#include "scan/operation.h"

/* The fields of the package's Frame. */
enum { AXIS, INITIAL, RESET, OFFSETS, BY, TIMES, MASK, FRAME_FIELDS };
/* And of its Codes. */
enum { CODES, GROUPS, ORDERS, DISTINCT };
/* The options that many operations have. An operation's parameters follow them. */
enum {
    DTYPE,
    EXCLUSIVE,
    REVERSE,
    INCLUDE_INITIAL,
    NAN_POLICY,
    BY_TIME,
    TOTAL,
    COMPENSATED,
    COMMON_OPTIONS
};
enum { MAX_OPTIONS = COMMON_OPTIONS + MAX_PARAMETERS };

typedef struct {
    PyObject *input[MAX_OPERANDS];
    PyObject *frame[FRAME_FIELDS];
    PyObject *out;
} array_arguments;

/* The package's named tuples, once it has given them to `use_classes`. */
extern PyTypeObject *frame_class, *codes_class, *clock_class;
PyObject *py_use_classes(PyObject *module, PyObject *args);

/* Interned, as is the default of `nan`. */
extern PyObject *frame_names[FRAME_FIELDS], *option_names[COMMON_OPTIONS], *propagate;

bool intern_names(void);

/* From the package's sequence of inputs, of which there must be `count`, and its Frame. */
bool take_arrays(holder *held, array_arguments *a, PyObject *inputs, int count, PyObject *frame,
                 PyObject *out);

/* The reverse, for a Frame. */
PyObject *new_frame(holder *held, PyObject *const fields[]);

/* Whether the core takes them as they are: the operands are numbers or arrays that have kernels,
 * and nothing else needs an adapter or has to be converted. */
bool are_native(const array_arguments *a, int operands, int inputs);
