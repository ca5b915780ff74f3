/* Arrow's C data interface: arrays that view a column's buffers, and the way back. */
#pragma once

#include "python/binding.h"

extern PyMethodDef arrow_methods[];
