/* The checks of a scan that look at the values of its inputs. */
#pragma once

#include "python/call.h"

/* For a call whose inputs and frame have been read. Masked elements may hold anything. */
bool check_values(scan_call *c);

/* Call this before a run: it makes x NaN wherever `check_values` has found a setting to be. */
bool spread_nan_settings(scan_call *c);
