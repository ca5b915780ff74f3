/* Whole numbers from 0 to 2^52, as floats and as integers. Most instruction sets cannot convert
 * vectors of them, but beside 2^52 a float's lowest bits are its units. */
#pragma once

#include "base/vector.h"

INLINE ivec as_integers(vec whole) { return (ivec)(whole + 0x1p52) - bits_of(0x1p52); }
INLINE vec as_reals(ivec whole) { return (vec)(whole | bits_of(0x1p52)) - 0x1p52; }

/* A half goes to the even neighbour. */
INLINE vec nearest_whole(vec v) { return v + 0x1p52 - 0x1p52; }

INLINE ivec load_integers(const int64_t *from) { return (ivec)load_bytes((const char *)from); }
INLINE void store_integers(int64_t *to, ivec v) { memcpy(to, &v, sizeof v); }
