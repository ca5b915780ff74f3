/* Reads and writes a window as values: widened, cast and rounded.
 *
 * `staging` has room for the window's items in any format. */
#pragma once

#include "array/transfer.h"

/* Widens the window, without applying the operand's cast. */
void read_window(const view *v, const window *w, planes to, char *staging);

/* An input that fits_floats: in place if `source_in_place` allows, or else in `buffer`. */
source float_source(const view *v, const window *w, ptrdiff_t multiple, char *buffer,
                    char *staging);

/* Casts widened values as `astype` would. Returns the faults. */
unsigned cast_values(planes values, ptrdiff_t count, format from, format to, char *staging);

/* Reads the window, and applies its cast. Returns the faults. */
unsigned read_cast_window(const view *v, const window *w, planes to, char *staging);

/* Rounds accumulators of format `wide` into the window, and spoils them. Returns the faults. */
unsigned write_window(const view *v, const window *w, planes values, format wide, bool streaming,
                      char *staging);
