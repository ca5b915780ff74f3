/* Medians and other quantiles of windows. Both algorithms, and a stream's tree, only select values.
 * They share all the arithmetic, and put −0.0 before 0.0, so they give the same bits. */
#include <float.h>

#include "ops/bit_tree.h"
#include "ops/line_windows.h"
#include "ops/rolling.h"
#include "ops/sorting.h"
#include "scan/window/lanes.h"

enum { SHARE = OWN_PARAMETER, INTERPOLATION };
enum { LINEAR, LOWER, HIGHER, MIDPOINT, NEAREST };
/* A window up to this long is quicker to keep sorted, at O(w) for an element. */
enum { LONGEST_IN_LANES = 44 * LANES };

/* A quantile lies at `fraction` of the way from the value of this rank to the next. */
typedef struct {
    ivec rank;
    vec fraction;
} place;

INLINE place place_of(const word *parameters, vec count) {
    vec exact = parameters[SHARE] * greater_of(count - 1, splat(0)), nearest = nearest_whole(exact);
    vec lower = nearest - zero_where(at_most(nearest, exact), splat(1));
    mask is_whole = equal(nearest, exact);
    switch ((int)parameters[INTERPOLATION]) {
    case LINEAR: return (place){as_integers(lower), exact - lower};
    case MIDPOINT: return (place){as_integers(lower), zero_where(is_whole, splat(0.5))};
    case LOWER: return (place){as_integers(lower), splat(0)};
    case HIGHER: return (place){as_integers(lower) + 1 + is_whole, splat(0)};
    default: return (place){as_integers(nearest), splat(0)};
    }
}

/* Shares of the two cannot overflow as their difference can, and they keep an infinity. */
INLINE vec quantile(const word *parameters, vec count, vec low, vec high, vec fraction) {
    vec between = lesser_of(high, greater_of(low, low * (1 - fraction) + high * fraction));
    return choose(has_too_few(parameters, count), splat(NAN),
                  choose(above(fraction, splat(0)), between, low));
}

/* The CPU finds both zeros equal, so in the lanes the next number below stands in for −0.0. */
INLINE vec replaced(vec x, word from, word to) {
    return choose(same_bits((uvec)x, (uvec)splat(from)), splat(to), x);
}

/* A missing element sorts last. */
INLINE vec as_sorted(vec x) { return lesser_of(x, splat(INFINITY)); }

/* Replaces one value among the first `size`, in each lane, and keeps them in order. */
INLINE void exchange(word *sorted, ptrdiff_t size, vec old, vec fresh) {
    vec before = splat(-INFINITY), own = load(sorted);
    UNROLL_BY(4)
    for (ptrdiff_t j = 0; j < size; j++) {
        vec next = load(sorted + (j + 1) * LANES), kept = choose(above(old, own), own, next);
        store(sorted + j * LANES, lesser_of(kept, greater_of(before, fresh)));
        before = kept, own = next;
    }
}

/* Each lane takes a strip of the line, and keeps its window sorted. Returns false if the line has
 * the number that stands in for −0.0. */
static bool slide_in_lanes(const line_windows *w) {
    const ptrdiff_t size = w->size, strip = larger(LANES, divide_up(w->count, LANES));
    word parameters[MAX_PARAMETERS];
    memcpy(parameters, w->parameters, sizeof parameters);
    arena a = {w->scratch, 0};
    word *elements = take_words(&a, (strip + size - 1) * LANES),
         *results = take_words(&a, strip * LANES);
    word *sorted = take_words(&a, (size + 1) * LANES);
    char *rows[LANES];
    UNROLLED (lane, LANES)
        rows[lane] = (char *)(w->values + lane * strip);
    lanes()->interleave(elements, rows, strip + size - 1, 0);
    for (ptrdiff_t j = 0; j <= size; j++)
        store(sorted + j * LANES, splat(INFINITY));

    mask has_clash = {0};
    for (word *x = elements; x < elements + (strip + size - 1) * LANES; x += LANES) {
        has_clash |= equal(load(x), splat(-DBL_TRUE_MIN));
        store(x, replaced(load(x), -0.0, -DBL_TRUE_MIN));
    }
    if (any(has_clash))
        return false;

    vec count = {0};
    for (ptrdiff_t at = 0; at < strip + size - 1; at++) {
        vec fresh = load(elements + at * LANES),
            old = at < size ? splat(NAN) : load(elements + (at - size) * LANES);
        count += zero_where(is_nan(fresh), splat(1)) - zero_where(is_nan(old), splat(1));
        exchange(sorted, smaller(at + 1, size), as_sorted(old), as_sorted(fresh));
        if (at < size - 1)
            continue;
        place p = place_of(parameters, count);
        vec low = {0}, high = {0};
        UNROLLED (lane, LANES) {
            const word *own = sorted + p.rank[lane] * LANES + lane;
            low[lane] = own[0], high[lane] = own[LANES];
        }
        low = replaced(low, -DBL_TRUE_MIN, -0.0), high = replaced(high, -DBL_TRUE_MIN, -0.0);
        store(results + (at - size + 1) * LANES,
              quantile(parameters, count, low, high, p.fraction));
    }
    UNROLLED (lane, LANES)
        rows[lane] = (char *)(w->results + lane * strip);
    lanes()->deal(results, rows, strip, 0);
    return true;
}

/* Finds each window's value of the given rank, and the next. A cursor in the sorted order follows
 * that rank. It moves by at most one member for each element that comes or goes. */
static void select_values(const line_windows *given, const int64_t *ranks, word *lows, word *highs,
                          arena *a) {
    const line_windows w = *given;
    const sorted_line s = sort_line(order_keys(&w, BY_BITS, false, a), w.gaps, w.length, a);
    /* Missing elements have the last place. It is always a member, so a search always ends. */
    const bit_tree members = new_bit_tree(s.count, a);
    s.items[s.count].key = 0;
    set_bit(&members, s.count);
    ptrdiff_t cursor = 0, below = 0, added = 0, removed = 0;
    for (ptrdiff_t k = 0; k < w.count; k++) {
        for (ptrdiff_t stop = stop_of(&w, k); added < stop; added++) {
            set_bit(&members, s.places[added]);
            below += s.places[added] < cursor;
        }
        for (ptrdiff_t start = start_of(&w, k); removed < start; removed++) {
            if (s.places[removed] < s.count)
                clear_bit(&members, s.places[removed]);
            below -= s.places[removed] < cursor;
        }
        for (; below > ranks[k]; below--)
            cursor = previous_bit(&members, cursor - 1);
        for (cursor = next_bit(&members, cursor); below < ranks[k]; below++)
            cursor = next_bit(&members, cursor + 1);
        lows[k] = real_of_key(s.items[cursor].key);
        highs[k] = real_of_key(s.items[next_bit(&members, smaller(cursor + 1, s.count))].key);
    }
}

static void slide_by_sorting(const line_windows *w) {
    arena a = {w->scratch, 0};
    const word *counts = count_values(w, &a);
    int64_t *ranks = take_words(&a, w->count);
    word *highs = take_words(&a, w->count);
    for (ptrdiff_t k = 0; k < w->count; k += LANES)
        store_integers(ranks + k, place_of(w->parameters, load(counts + k)).rank);
    select_values(w, ranks, w->results, highs, &a);
    for (ptrdiff_t k = 0; k < w->count; k += LANES) {
        vec count = load(counts + k), fraction = place_of(w->parameters, count).fraction;
        store(w->results + k,
              quantile(w->parameters, count, load(w->results + k), load(highs + k), fraction));
    }
}

static bool slide(const line_windows *w) {
    if (!are_short(w, LONGEST_IN_LANES) || !slide_in_lanes(w))
        slide_by_sorting(w);
    return false;
}

static word live(const live_line *w) {
    vec count = splat(tree_size(w->tree));
    if (has_too_few(w->parameters, count)[0])
        return NAN;
    place p = place_of(w->parameters, count);
    word low = real_of_key(select_in_tree(w->tree, p.rank[0])->key);
    word high = p.fraction[0] ? real_of_key(select_in_tree(w->tree, p.rank[0] + 1)->key) : low;
    return quantile(w->parameters, count, splat(low), splat(high), p.fraction)[0];
}

static DEFINE_HOLISTIC(quantiles, 1, slide, live, BY_BITS);

static const scan_kernels *rolling_quantile_kernels(UNUSED const scan_job *job) {
    return &quantiles.common.common;
}

static const char *settle_quantile(scan_options *options) {
    word share = options->parameters[SHARE];
    return 0 <= share && share <= 1 ? needs_values(options) : "q must be a number from 0 to 1";
}

static const char *settle_median(scan_options *options) {
    options->parameters[SHARE] = 0.5, options->parameters[INTERPOLATION] = MIDPOINT;
    return needs_values(options);
}

WINDOW_RECORD(rolling_quantile, 1, FLOATING, .settle = settle_quantile,
              .parameters = {
                  WINDOW_PARAMETERS,
                  {"q", PARAMETER_REAL, NULL},
                  {"interpolation", CHOICES("linear", "lower", "higher", "midpoint", "nearest")}});
ANY_WINDOW_RECORD(rolling_median, 1, &rolling_quantile_traits, .parameters = {WINDOW_PARAMETERS},
                  .element_type = floated_integers, .kernels = rolling_quantile_kernels,
                  .settle = settle_median);
