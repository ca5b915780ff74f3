/* exp and log from additions, products and one quotient, so every CPU gives the same bits. */
#pragma once

#include "base/vector.h"

/* The high part ends in zeros, so its product with an exponent is exact. */
#define LN2 0x1.62e42fefa39efp-1
#define LN2_HIGH 0x1.62e42feep-1
#define LN2_LOW 0x1.a39ef35793c76p-33

/* Adding this rounds a small number to an integer, and leaves that integer in the low bits. */
#define INTEGER_SHIFTER 0x1.8p52

static const double inverse_factorials[] = {1.,
                                            1.,
                                            1. / 2,
                                            1. / 6,
                                            1. / 24,
                                            1. / 120,
                                            1. / 720,
                                            1. / 5040,
                                            1. / 40320,
                                            1. / 362880,
                                            1. / 3628800,
                                            1. / 39916800,
                                            1. / 479001600,
                                            1. / 6227020800};

/* These are long chains of dependent steps, so they work on up to BATCH vectors in turns. */
enum { BATCH = 4 };

/* The even and the odd terms make two chains, each half as long. */
INLINE void polynomial(vec sum[], const vec x[], int count, const double *coefficients, int terms) {
    vec square[BATCH], chains[2][BATCH];
    UNROLLED (v, count) {
        square[v] = x[v] * x[v];
    }
    UNROLLED (done, terms) {
        int k = terms - 1 - done;
        UNROLLED (v, count) {
            vec *chain = &chains[k % 2][v];
            *chain = done < 2 ? splat(coefficients[k]) : *chain * square[v] + coefficients[k];
        }
    }
    UNROLLED (v, count) {
        sum[v] = chains[0][v] + x[v] * chains[1][v];
    }
}

/* In place, for |x| < 700, within about three ulp. */
INLINE void exponentials(vec x[], int count) {
    vec shifted[BATCH], r[BATCH];
    UNROLLED (v, count) {
        shifted[v] = x[v] * 0x1.71547652b82fep0 + INTEGER_SHIFTER;
    }
    UNROLLED (v, count) {
        vec exponent = shifted[v] - INTEGER_SHIFTER;
        r[v] = x[v] - exponent * LN2_HIGH - exponent * LN2_LOW;
    }
    polynomial(x, r, count, inverse_factorials, 13);
    UNROLLED (v, count) {
        x[v] = (vec)((uvec)x[v] + ((uvec)shifted[v] << 52));
    }
}

/* In place, for positive normal x, within about two ulp. */
INLINE void logarithms(vec x[], int count) {
    static const double atanh_series[] = {2.,      2. / 3,  2. / 5,  2. / 7,  2. / 9,
                                          2. / 11, 2. / 13, 2. / 15, 2. / 17, 2. / 19};
    vec exponent[BATCH], z[BATCH], square[BATCH];
    UNROLLED (v, count) {
        /* x = m * 2^exponent with m between sqrt(1/2) and sqrt(2). */
        uvec biased = ((uvec)x[v] + (uint64_t)(bits_of(1.0) - bits_of(0x1.6a09e667f3bcdp-1))) >> 52;
        vec m = (vec)((uvec)x[v] - ((biased - 1023) << 52));
        exponent[v] = (vec)(biased | (uvec)splat(INTEGER_SHIFTER)) - (INTEGER_SHIFTER + 1023);
        z[v] = (m - 1.0) / (m + 1.0);
    }
    UNROLLED (v, count) {
        square[v] = z[v] * z[v];
    }
    polynomial(x, square, count, atanh_series, 10);
    UNROLLED (v, count) {
        x[v] = exponent[v] * LN2 + z[v] * x[v];
    }
}
