/* The binding's checks one by one, for adapters whose arrays are lazy or labelled. */
#pragma once

#include "python/binding.h"

extern PyMethodDef check_methods[];
