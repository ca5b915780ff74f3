/* Numbers keys from 0, in the order of their first appearance. */
#pragma once

#include "array/window.h"
#include "keys/codes.h"

/* For one line of real numbers. Both zeros are one key, and so are all NaNs. Returns whether there
 * was memory. */
bool number_keys(const view *keys, ptrdiff_t length, group_codes *codes);

/* The position at which each group first appears. */
void find_firsts(const group_codes *codes, ptrdiff_t *firsts);
