/* The scan within a tile, with vectors along each line. */
#pragma once

#include "base/integer.h"
#include "scan/tree/bounds.h"
#include "scan/tree/ends.h"
#include "scan/tree/network.h"

INLINE void read_row(variant v, const block *b, ptrdiff_t line, ptrdiff_t position, state row[],
                     int vectors) {
    UNROLLED (i, vectors) {
        row[i] = read_source(v, b->source, line, position + i * LANES);
    }
}

INLINE lane_frontier load_row_frontier(variant v, const block *b, const frontier *f,
                                       ptrdiff_t line) {
    return (lane_frontier){load_running(v, f->running, line, true, b->position % TILE == 0),
                           load_state(f->carry, line, v.parts, true), f->has_carry};
}

/* Reads whole octets of a row from `position`. Returns a bit for each reset among them. */
INLINE uint64_t read_octets(variant v, block *b, ptrdiff_t line, ptrdiff_t position, state row[],
                            int vectors) {
    prefetch_next(&b->ahead, (vectors + OCTET_VECTORS - 1) / OCTET_VECTORS);
    if (v.parts == 1 && b->reads_reversed)
        read_row(reading_reversed(v), b, line, position, row, vectors);
    else
        read_row(v, b, line, position, row, vectors);
    const char *resets = b->resets + line * b->slice.count + position;
    return v.segmented ? nonzero_bytes(resets, divide_up(vectors, OCTET_VECTORS)) : 0;
}

/* Sends their local values on, of which the first `real` count. */
INLINE void end_octets(variant v, block *b, bounds *seen, lane_frontier *f, ptrdiff_t line,
                       ptrdiff_t position, state row[], int vectors, ptrdiff_t real) {
    UNROLLED (i, vectors) {
        if (real < vectors * LANES)
            widen_bounds(
                v, seen,
                choose_state(first_lanes(real - i * LANES), row[i], repeated(v, 1), v.parts));
        else if (needs_check(v, i, vectors))
            widen_bounds(v, seen, row[i]);
    }
    sink_locals(v, &b->sink, f, line * b->sink.step + position, LANES, row, vectors);
}

/* Scans one octet, or as much of it as `vectors` hold. */
INLINE void scan_octet(variant v, block *b, bounds *seen, lane_frontier *f, ptrdiff_t line,
                       ptrdiff_t position, int vectors, ptrdiff_t real, bool first_octet) {
    state row[OCTET_VECTORS];
    uint64_t resets = read_octets(v, b, line, position, row, vectors);
    take_octets(v, &f->running, row, resets, vectors, first_octet);
    end_octets(v, b, seen, f, line, position, row, vectors, real);
}

INLINE void scan_integer_row(variant v, block *b, lane_frontier *f, ptrdiff_t line, ptrdiff_t at) {
    const char *from = b->source[0].data + line * b->source[0].stride;
    integer_word *to = (integer_word *)b->sink.to.data + line * b->sink.step;
    uint64_t running = bits_of(f->running.part[0][0]);
    for (; at < b->slice.count; at += OCTET) {
        prefetch_next(&b->ahead, 1);
        /* In pairs, which halves the chain of dependent steps. */
        UNROLL
        for (int i = 0; i < OCTET; i += 2) {
            uint64_t pair[2];
            memcpy(pair, from + (at + i) * sizeof(word), sizeof pair);
            to[at + i] = v.rule->combine_integers(running, pair[0]);
            to[at + i + 1] = running =
                v.rule->combine_integers(running, v.rule->combine_integers(pair[0], pair[1]));
        }
    }
    f->running.part[0] = splat(word_of(running));
}

INLINE void scan_short_rows(variant v, block *b, bounds *seen, const frontier *f, int vectors) {
    for (ptrdiff_t line = 0; line < b->slice.lines; line++) {
        lane_frontier row = load_row_frontier(v, b, f, line);
        scan_octet(v, b, seen, &row, line, 0, vectors, b->slice.count, true);
    }
}

/* Takes as many octets at once as the registers hold, while so many are left. */
INLINE void scan_interleaved(variant v, block *b, bounds *seen, lane_frontier *f, ptrdiff_t line,
                             ptrdiff_t *at) {
    const int fitting = MAX_INTERLEAVED / v.parts;
    const int vectors = fitting > OCTET_VECTORS ? fitting : OCTET_VECTORS;
    for (; *at + vectors * LANES <= b->slice.count; *at += vectors * LANES) {
        state row[MAX_INTERLEAVED];
        uint64_t resets = read_octets(v, b, line, *at, row, vectors);
        mask allowed = ~(mask){0};
        UNROLLED (i, vectors) {
            if (v.rule->shortcut)
                allowed &= v.rule->allows_shortcut(f->running, row[i]);
        }
        /* A shortcut pays for its branch only over several octets. */
        bool may_skip = vectors > OCTET_VECTORS && !resets;
        if (may_skip && v.rule->shortcut && !any(~allowed))
            take_octets_without_resets(by_shortcut(v), &f->running, row, vectors);
        else if (may_skip && v.segmented)
            take_octets_without_resets(v, &f->running, row, vectors);
        else
            take_octets(v, &f->running, row, resets, vectors, false);
        end_octets(v, b, seen, f, line, *at, row, vectors, vectors * LANES);
    }
}

INLINE void scan_rows(variant v, block *b, bounds *seen, const frontier *f) {
    bool adds_carry = b->sink.form > LOCAL_VALUES && f->has_carry;
    bool may_be_scalar =
        v.rule->combine_integers && !v.segmented && !adds_carry && !b->reads_reversed;
    ptrdiff_t count = b->slice.count;
    bool starts_tile = b->position % TILE == 0;
    if (v.variants & INTERLEAVED && !v.segmented && starts_tile && count <= OCTET &&
        !b->continues) {
        if (count <= LANES)
            scan_short_rows(v, b, seen, f, 1);
        else
            scan_short_rows(v, b, seen, f, OCTET_VECTORS);
        return;
    }
    for (ptrdiff_t line = 0; line < b->slice.lines; line++) {
        lane_frontier row = load_row_frontier(v, b, f, line);
        for (ptrdiff_t at = 0; at < count;) {
            bool first_octet = is_first_octet(v, b, at);
            if (HAS_VARIANT(v.variants, INTERLEAVED, v.segmented) && !first_octet &&
                !(may_be_scalar && v.rule->prefers_scalars))
                scan_interleaved(v, b, seen, &row, line, &at);
            if (may_be_scalar) {
                scan_integer_row(v, b, &row, line, at);
                break;
            }
            if (at < count)
                scan_octet(v, b, seen, &row, line, at, OCTET_VECTORS, count - at, first_octet);
            at += OCTET;
        }
        store_state(f->next_running, line, width_of(v), true, row.running);
    }
}
