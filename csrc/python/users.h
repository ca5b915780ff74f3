/* What is different in a call of a user's step. */
#pragma once

#include "python/call.h"

#include "ops/users.h"

extern PyMethodDef users_methods[];

INLINE bool gives_tuple(const scan_op *op) {
    return op->is_users ? users_step_of(op)->gives_tuple : op->traits->outputs > 1;
}

/* A letter for the type in which an operand arrives: f, i or b. */
char operand_kind(format f);

/* Checks the operands' types, and has the loops for their kinds compiled. */
bool find_users_types(scan_call *c);

/* Gives the call the first plane of the words of `initial`, and its job the way to the others. */
bool read_users_initial(scan_call *c);

/* If the user's function has raised an exception, calls it again from Python to get that. */
bool check_outcome(scan_call *c);
