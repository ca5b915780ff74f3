#include "scan/window/lanes.h"

#include "base/floats.h"
#include "base/transpose.h"

/* The last square overlaps the one before. */
INLINE void move_squares(word *vectors, char *const given[], ptrdiff_t count, unsigned floats,
                         bool outward) {
    char *rows[LANES];
    memcpy(rows, given, sizeof rows);
    for (ptrdiff_t done = 0; done < count; done += LANES) {
        ptrdiff_t at = smaller(done, count - LANES);
        vec square[LANES];
        UNROLLED (i, LANES) {
            square[i] = outward           ? load(vectors + (at + i) * LANES)
                        : floats >> i & 1 ? load_floats(rows[i] + at * sizeof(float))
                                          : load_bytes(rows[i] + at * sizeof(word));
        }
        transpose_vectors(square);
        UNROLLED (i, LANES) {
            if (outward && floats >> i & 1)
                store_floats(rows[i] + at * sizeof(float), square[i]);
            else if (outward)
                memcpy(rows[i] + at * sizeof(word), &square[i], sizeof(vec));
            else
                store(vectors + (at + i) * LANES, square[i]);
        }
    }
}

static void interleave(word *vectors, char *const rows[], ptrdiff_t count, unsigned floats) {
    if (floats)
        move_squares(vectors, rows, count, floats, false);
    else
        move_squares(vectors, rows, count, 0, false);
}

static void deal(const word *vectors, char *const rows[], ptrdiff_t count, unsigned floats) {
    if (floats)
        move_squares((word *)vectors, rows, count, floats, true);
    else
        move_squares((word *)vectors, rows, count, 0, true);
}

/* Each ordinal is compared with several bounds at once, so the CPU has one branch to predict for
 * all of them. */
static void count_below(int64_t *bounds, ptrdiff_t count, const int64_t *ordinals) {
    enum { VECTORS = LANES == 2 ? 4 : 2, AT_ONCE = VECTORS * LANES };
    ptrdiff_t below = 0, at = 0;
    for (; at + AT_ONCE <= count; at += AT_ONCE) {
        ivec some[VECTORS], counts[VECTORS];
        UNROLLED (v, VECTORS) {
            memcpy(&some[v], bounds + at + v * LANES, sizeof(ivec));
            counts[v] = (ivec){0} + below;
        }
        for (int64_t last = bounds[at + AT_ONCE - 1]; ordinals[below] < last; below++)
            UNROLLED (v, VECTORS)
                counts[v] -= some[v] > ordinals[below];
        memcpy(bounds + at, counts, sizeof counts);
    }
    for (; at < count; at++) {
        while (ordinals[below] < bounds[at])
            below++;
        bounds[at] = below;
    }
}

const lane_kernels PER_ISA(lanes) = {interleave, deal, count_below};
