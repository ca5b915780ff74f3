/* The operations that come with ascan. */
#pragma once

#include "scan/operation.h"

/* The records at this place in the list, one for each instruction set. NULL past the last. */
const scan_op *const *builtin_records(size_t index);
