/* Every operation. */
#pragma once

#include "scan/operation.h"

/* The record at this place in the list, for the instruction set in use. NULL past the last. */
const scan_op *operation_at(size_t index);
