/* The rank of one element among a window's values. */
#include "ops/places.h"
#include "ops/sorting.h"

enum { METHOD = OWN_PARAMETER, ASCENDING, PCT };
enum { AVERAGE, LOWEST, HIGHEST };
/* In a window up to this long it is quicker to compare with every value. */
enum { LONGEST_COMPARED = LANES == 2 ? 48 : 112 * LANES };

/* From how many values come before the element, and how many do not come after it. */
INLINE vec rank_of(const word *parameters, vec count, vec before, vec through) {
    int method = parameters[METHOD];
    vec rank = method == LOWEST    ? before + 1
               : method == HIGHEST ? through
                                   : (before + 1 + through) / 2;
    return choose(has_too_few(parameters, count), splat(NAN),
                  parameters[PCT] ? rank / count : rank);
}

INLINE ptrdiff_t subject_of(const line_windows *w, ptrdiff_t k) {
    return w->parameters[CENTER] ? w->own + k : stop_of(w, k) - 1;
}

/* The lanes are neighbouring windows. */
static void compare_all(const line_windows *w, const int64_t *keys, const word *counts) {
    enum { VECTORS = 4 };
    const ptrdiff_t size = w->size, subject = w->parameters[CENTER] ? w->own : size - 1;
    for (ptrdiff_t k = 0; k < w->count; k += VECTORS * LANES) {
        ivec own[VECTORS], before[VECTORS] = {0}, after[VECTORS] = {0};
        UNROLLED (v, VECTORS)
            own[v] = load_integers(keys + k + v * LANES + subject);
        for (ptrdiff_t j = 0; j < size; j++) {
            UNROLLED (v, VECTORS) {
                ivec other = load_integers(keys + k + v * LANES + j);
                before[v] -= other<own[v], after[v] -= other> own[v];
            }
        }
        UNROLLED (v, VECTORS) {
            ptrdiff_t at = k + v * LANES;
            /* Missing elements come after it, unless it has their key. */
            vec count = load(counts + at), through = lesser_of(as_reals(size - after[v]), count);
            store(w->results + at,
                  choose(is_nan(load(w->gaps + at + subject)), splat(NAN),
                         rank_of(w->parameters, count, as_reals(before[v]), through)));
        }
    }
}

/* A window's places in the sorted order, as bits, with a Fenwick tree of the counts of their words.
 * Equal values take the places from their first on. */
typedef struct {
    uint64_t *bits;
    ptrdiff_t *sums, *ties;
    ptrdiff_t words;
} counted_set;

INLINE void change_member(const counted_set *s, ptrdiff_t first, int change) {
    size_t place = first + (change > 0 ? s->ties[first]++ : --s->ties[first]);
    s->bits[place / 64] ^= UINT64_C(1) << place % 64;
    for (ptrdiff_t at = place / 64 + 1; at < s->words; at += at & -at)
        s->sums[at] += change;
}

INLINE ptrdiff_t members_below(const counted_set *s, size_t place) {
    ptrdiff_t count = __builtin_popcountll(s->bits[place / 64] & ~(UINT64_MAX << place % 64));
    for (size_t at = place / 64; at; at &= at - 1)
        count += s->sums[at];
    return count;
}

INLINE void *take_zeros(arena *a, ptrdiff_t words) {
    return memset(take_words(a, words), 0, words * sizeof(word));
}

static void count_in_order(const line_windows *given, const int64_t *keys, const word *counts,
                           arena *a) {
    const line_windows w = *given;
    const sorted_line s = sort_line(keys, w.gaps, w.length, a);
    for (ptrdiff_t place = 1, first = 0; place < s.count; place++) {
        first = s.items[place].key == s.items[place - 1].key ? first : place;
        s.places[s.items[place].position] = first;
    }
    ptrdiff_t words = s.count / 64 + 1, added = 0, removed = 0;
    const counted_set members = {take_zeros(a, words), take_zeros(a, words), take_zeros(a, s.count),
                                 words};
    word *throughs = take_words(a, w.count);
    for (ptrdiff_t k = 0; k < w.count; k++) {
        for (ptrdiff_t stop = stop_of(&w, k); added < stop; added++)
            if (s.places[added] < s.count)
                change_member(&members, s.places[added], 1);
        for (ptrdiff_t start = start_of(&w, k); removed < start; removed++)
            if (s.places[removed] < s.count)
                change_member(&members, s.places[removed], -1);
        ptrdiff_t place = removed < added ? s.places[subject_of(&w, k)] : s.count;
        w.results[k] = place < s.count ? members_below(&members, place) : NAN;
        throughs[k] = place < s.count ? w.results[k] + members.ties[place] : NAN;
    }
    for (ptrdiff_t k = 0; k < w.count; k += LANES)
        store(w.results + k,
              rank_of(w.parameters, load(counts + k), load(w.results + k), load(throughs + k)));
}

static bool slide(const line_windows *w) {
    arena a = {w->scratch, 0};
    const word *counts = count_values(w, &a);
    const int64_t *keys = order_keys(w, BY_VALUE, !w->parameters[ASCENDING], &a);
    if (are_short(w, LONGEST_COMPARED))
        compare_all(w, keys, counts);
    else
        count_in_order(w, keys, counts, &a);
    return false;
}

static word live(const live_line *w) {
    if (w->ends_in_gap || w->start == w->stop)
        return NAN;
    const order_node *last = &w->tree->nodes[node_of(w->tree, w->stop - 1)];
    if (!last->size)
        return NAN;
    vec count = splat(tree_size(w->tree)), below = splat(count_in_tree(w->tree, last->key, false));
    vec through = splat(count_in_tree(w->tree, last->key, true));
    return w->parameters[ASCENDING]
               ? rank_of(w->parameters, count, below, through)[0]
               : rank_of(w->parameters, count, count - through, count - below)[0];
}

DEFINE_PLACES(ranks, slide, live)

static const char *settle(scan_options *options) {
    if (options->parameters[PCT] || options->parameters[METHOD] == AVERAGE)
        options->why_floating = "pct and the method 'average' give fractions";
    return needs_values(options);
}

PLACE_RECORD(rolling_rank, .kernels = ranks, .settle = settle,
             .parameters = {WINDOW_PARAMETERS,
                            {"method", CHOICES("average", "min", "max")},
                            {"ascending", PARAMETER_FLAG, NULL},
                            {"pct", PARAMETER_FLAG, NULL}});
