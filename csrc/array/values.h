/* Reads and writes a slice as values: widened, cast and rounded.
 *
 * `staging` has room for the slice's items in any format. */
#pragma once

#include "array/transfer.h"

/* Widens the slice, without applying the operand's cast. */
void read_slice(const view *v, const slice *s, planes to, char *staging);

/* Gives an input that fits_floats as float32: in place if source_in_place allows, or else in
 * `buffer`. */
source float_source(const view *v, const slice *s, ptrdiff_t multiple, char *buffer, char *staging);

/* Casts widened values as `astype` would. Returns the faults. */
unsigned cast_values(planes values, ptrdiff_t count, format from, format to, char *staging);

/* Reads the slice, and applies its cast. Returns the faults. */
unsigned read_cast_slice(const view *v, const slice *s, planes to, char *staging);

/* Rounds accumulators of format `wide` into the slice. It may overwrite `values`. Returns the
 * faults. */
unsigned write_slice(const view *v, const slice *s, planes values, format wide, bool non_temporal,
                     char *staging);
