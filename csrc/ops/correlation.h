/* A correlation, from the sums of the deviations' products. */
#pragma once

#include "base/vector.h"

/* A power of two near 1 / sqrt(v). */
INLINE vec inverse_root_scale(vec v) { return (vec)((1535 - ((uvec)magnitude(v) >> 53)) << 52); }

/* The scales are exact, and keep the product in range. One root gives equal sides exactly 1. */
INLINE vec correlation_of(vec xy, vec xx, vec yy) {
    vec x_scale = inverse_root_scale(xx), y_scale = inverse_root_scale(yy);
    vec squares = xx * x_scale * x_scale * (yy * y_scale * y_scale);
    vec ratio = xy * x_scale * y_scale / square_root(squares);
    mask is_defined = above(squares, splat(0)) & above(splat(INFINITY), squares);
    return choose(is_defined, lesser_of(splat(1), greater_of(splat(-1), ratio)), splat(NAN));
}
