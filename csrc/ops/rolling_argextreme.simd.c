/* How many rows a window's extreme lies before its last element. The lowest key wins. */
#include "ops/places.h"

enum { TAKES_LAST = OWN_PARAMETER, IS_MAXIMUM };
/* Up to this length, doubling in vectors is quicker than a queue. */
enum { LONGEST_DOUBLED = LANES == 2 ? 4 : 4096 };

/* Each position holds the winner of a span from it, and each pass doubles the span. Spans may
 * overlap, so the last pass brings it to just the window. */
static void double_spans(const line_windows *w, int64_t *keys, const word *counts, arena *a) {
    const ptrdiff_t positions = positions_of(w), size = w->size, count = w->count;
    word *winners = take_words(a, positions + LANES); /* NaN if there is none */
    vec numbers = as_reals(lane_numbers());
    for (ptrdiff_t at = 0; at < positions + LANES; at += LANES, numbers += LANES)
        store(winners + at, (vec)((ivec)numbers | is_nan(load(w->gaps + at))));
    for (ptrdiff_t span = 1, gain; span < size; span += gain) {
        gain = smaller(span, size - span);
        ptrdiff_t favoured = w->parameters[TAKES_LAST] ? gain : 0, rival = gain - favoured;
        for (ptrdiff_t at = 0; at < count + size - span - gain; at += LANES) {
            ivec key = load_integers(keys + at + favoured),
                 other = load_integers(keys + at + rival);
            vec winner = load(winners + at + favoured);
            mask loses = (other < key) | is_nan(winner);
            store(winners + at, choose(loses, load(winners + at + rival), winner));
            store_integers(keys + at, (ivec)choose(loses, (vec)other, (vec)key));
        }
    }
    vec last = as_reals(lane_numbers() + size - 1), end = splat(w->length - 1);
    for (ptrdiff_t k = 0; k < count; k += LANES, last += LANES)
        store(w->results + k, choose(has_too_few(w->parameters, load(counts + k)), splat(NAN),
                                     lesser_of(last, end) - load(winners + k)));
}

/* The queue has the positions that may still win, the best first. */
static void follow_queue(const line_windows *given, const int64_t *keys, const word *counts,
                         arena *a) {
    const line_windows w = *given;
    const bool takes_last = w.parameters[TAKES_LAST];
    ptrdiff_t *queue = take_words(a, w.length), head = 0, tail = 0, added = 0;
    for (ptrdiff_t k = 0; k < w.count; k++) {
        for (ptrdiff_t stop = stop_of(&w, k); added < stop; added++) {
            if (isnan(w.gaps[added]))
                continue;
            while (head < tail && (takes_last ? keys[added] <= keys[queue[tail - 1]]
                                              : keys[added] < keys[queue[tail - 1]]))
                tail--;
            queue[tail++] = added;
        }
        while (head < tail && queue[head] < start_of(&w, k))
            head++;
        w.results[k] =
            counts[k] < w.parameters[MIN_PERIODS] ? NAN : (word)(added - 1 - queue[head]);
    }
}

static bool slide(const line_windows *w) {
    arena a = {w->scratch, 0};
    const word *counts = count_values(w, &a);
    int64_t *keys = order_keys(w, BY_VALUE, w->parameters[IS_MAXIMUM], &a);
    if (are_short(w, LONGEST_DOUBLED))
        double_spans(w, keys, counts, &a);
    else
        follow_queue(w, keys, counts, &a);
    return false;
}

static word live(const live_line *w) {
    ptrdiff_t count = tree_size(w->tree);
    if (count < w->parameters[MIN_PERIODS])
        return NAN;
    bool takes_last = w->parameters[TAKES_LAST];
    int64_t key = select_in_tree(w->tree, w->parameters[IS_MAXIMUM] ? count - 1 : 0)->key;
    ptrdiff_t rank = count_in_tree(w->tree, key, takes_last) - takes_last;
    return w->stop - 1 + w->ends_in_gap - select_in_tree(w->tree, rank)->position;
}

DEFINE_PLACES(extremes, slide, live)

static const char *settle_maximum(scan_options *options) {
    options->parameters[IS_MAXIMUM] = true;
    return needs_values(options);
}

PLACE_RECORD(rolling_argmax, .kernels = extremes, .settle = settle_maximum,
             .parameters = {WINDOW_PARAMETERS, {"ties", CHOICES("first", "last")}});
PLACE_RECORD(rolling_argmin, .kernels = extremes, .settle = needs_values,
             .parameters = {WINDOW_PARAMETERS, {"ties", CHOICES("first", "last")}});
