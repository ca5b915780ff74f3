/* The store of a stream's groups, as a capsule. Only one thread at a time may change it. */
#pragma once

#include "python/binding.h"

extern PyMethodDef store_methods[];
