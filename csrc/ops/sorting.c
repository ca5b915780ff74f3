/* A radix sort from the highest digit. Each level takes its digit from the range that its keys
 * really have, so ordinary data needs one or two levels, and none needs more than 16. */
#include "ops/sorting.h"

#include <string.h>

enum { MOST_BITS = 12, SMALL_BUCKET = 12 };

INLINE int bit_length(uint64_t n) { return 64 - __builtin_clzll(n); }

/* Leaves items out of order only within small buckets. */
static void distribute(sorted_item *items, ptrdiff_t count, sorted_item *spare, ptrdiff_t *ends) {
    int64_t lowest = INT64_MAX, highest = INT64_MIN;
    for (ptrdiff_t i = 0; i < count; i++) {
        lowest = items[i].key < lowest ? items[i].key : lowest;
        highest = items[i].key > highest ? items[i].key : highest;
    }
    if (lowest >= highest)
        return;
    uint64_t base = lowest, range = highest - base;
    int shift = larger(0, bit_length(range) - smaller(MOST_BITS, bit_length(count) + 1));
    ptrdiff_t buckets = (range >> shift) + 1;
    memset(ends, 0, buckets * sizeof *ends);
    for (ptrdiff_t i = 0; i < count; i++)
        ends[((spare[i] = items[i]).key - base) >> shift]++;
    for (ptrdiff_t bucket = 1, total = ends[0]; bucket < buckets; bucket++)
        ends[bucket] = total += ends[bucket];
    for (ptrdiff_t i = count; i--;)
        items[--ends[(spare[i].key - base) >> shift]] = spare[i];

    /* The counts are soon overwritten, so the large buckets are found from the items. */
    for (ptrdiff_t i = 0, end; shift && i + SMALL_BUCKET < count; i = end) {
        uint64_t digit = (items[i].key - base) >> shift;
        end = i + 1;
        if ((items[i + SMALL_BUCKET].key - base) >> shift != digit)
            continue;
        for (end = i + SMALL_BUCKET; end < count && (items[end].key - base) >> shift == digit;)
            end++;
        distribute(items + i, end - i, spare, ends);
    }
}

static void insertion_sort(sorted_item *items, ptrdiff_t count) {
    for (ptrdiff_t i = 1, at; i < count; i++) {
        sorted_item item = items[i];
        for (at = i; at && item.key < items[at - 1].key; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

sorted_line sort_line(const int64_t *keys, const word *gaps, ptrdiff_t length, arena *a) {
    sorted_line s = {(sorted_item *)take_bytes(a, (length + 1) * sizeof *s.items), 0,
                     (ptrdiff_t *)take_bytes(a, length * sizeof *s.places)};
    for (ptrdiff_t at = 0; at < length; at++) {
        s.items[s.count] = (sorted_item){keys[at], at};
        s.count += !isnan(gaps[at]);
    }
    arena rest = *a;
    sorted_item *spare = (sorted_item *)take_bytes(&rest, s.count * sizeof *spare);
    if (s.count > SMALL_BUCKET)
        distribute(s.items, s.count, spare,
                   (ptrdiff_t *)take_bytes(&rest, sizeof(ptrdiff_t) << MOST_BITS));
    insertion_sort(s.items, s.count);
    for (ptrdiff_t at = 0; s.count < length && at < length; at++)
        s.places[at] = s.count;
    for (ptrdiff_t place = 0; place < s.count; place++)
        s.places[s.items[place].position] = place;
    return s;
}
