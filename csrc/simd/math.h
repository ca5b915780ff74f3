/* exp and log from additions, products and one quotient, so every CPU gives the same bits. */
#pragma once

#include "simd/vector.h"

/* The high part ends in zeros, so its product with an exponent is exact. */
#define LN2_HIGH 0x1.62e42feep-1
#define LN2_LOW 0x1.a39ef35793c76p-33

/* Adding this rounds a small number to an integer, and leaves that integer in the low bits. */
#define INTEGER_SHIFTER 0x1.8p52

/* Evaluates the even and odd terms apart, which halves the chain of dependent steps. */
INLINE vec polynomial(vec x, const double *coefficients, int pairs) {
    vec square = x * x;
    vec even = splat(coefficients[2 * pairs - 2]), odd = splat(coefficients[2 * pairs - 1]);
    UNROLL
    for (int k = pairs - 2; k >= 0; k--) {
        even = even * square + coefficients[2 * k];
        odd = odd * square + coefficients[2 * k + 1];
    }
    return even + odd * x;
}

/* For |x| < 700, within about an ulp. */
INLINE vec exponential(vec x) {
    static const double inverse_factorials[] = {
        1. / 2,     1. / 6,      1. / 24,      1. / 120,      1. / 720,       1. / 5040,
        1. / 40320, 1. / 362880, 1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800};
    vec shifted = x * 0x1.71547652b82fep0 + INTEGER_SHIFTER;
    vec exponent = shifted - INTEGER_SHIFTER;
    vec r = x - exponent * LN2_HIGH - exponent * LN2_LOW;
    vec mantissa = 1.0 + (r + r * r * polynomial(r, inverse_factorials, 6));
    return (vec)((uvec)mantissa + ((uvec)shifted << 52));
}

/* For positive normal x, within about two ulp. */
INLINE vec logarithm(vec x) {
    static const double atanh_series[] = {2. / 3,  2. / 5,  2. / 7,  2. / 9,  2. / 11,
                                          2. / 13, 2. / 15, 2. / 17, 2. / 19, 2. / 21};
    /* x = m * 2^exponent with m between sqrt(1/2) and sqrt(2). */
    uvec biased = ((uvec)x + (uint64_t)(bits_of(1.0) - bits_of(0x1.6a09e667f3bcdp-1))) >> 52;
    vec m = (vec)((uvec)x - ((biased - 1023) << 52));
    vec exponent = (vec)(biased | (uvec)splat(INTEGER_SHIFTER)) - (INTEGER_SHIFTER + 1023);
    vec z = (m - 1.0) / (m + 1.0), square = z * z;
    vec tail = z * square * polynomial(square, atanh_series, 5) + exponent * LN2_LOW;
    return exponent * LN2_HIGH + (z + z + tail);
}
