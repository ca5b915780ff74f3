/* An event is a push of one row, whose operands are all scalars. */
#pragma once

#include "python/options.h"
#include "python/state/state.h"

bool is_event(const array_arguments *a, const op_traits *t);

/* Makes arrays of one element of its data and its `reset`, in the stream's types where it can. */
bool read_event(holder *held, const cursor *now, const kernel *k, array_arguments *a);
