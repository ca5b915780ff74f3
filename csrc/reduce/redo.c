#include "reduce/redo.h"

#include <string.h>

#include "array/passes.h"
#include "base/control.h"

/* Flags the lines whose totals are in doubt, and starts them afresh. Returns whether any are. */
static bool flag_wild_lines(folder *f) {
    const fold_kernels *k = f->r->kernels;
    planes totals = f->block.totals;
    ptrdiff_t lines = f->block.slice.lines;
    if ((k->ends && !f->doubts) ||
        !passes()->flag_not_finite(f->block.redo, totals.data, plane(totals, k->parts - 1), lines,
                                   k->ends == INFINITIES_AND_ZEROS))
        return false;
    /* If no step has faulted, a NaN came from an element, and is right. */
    if (!f->doubts && are_all_nan(f, f->block.redo))
        return false;
    for (int p = 0; p < k->parts; p++) {
        memcpy(plane(f->folded, p), plane(totals, p), lines * sizeof(word));
        passes()->replace(plane(totals, p), f->block.redo, p ? 0 : f->block.identity, lines);
    }
    return true;
}

/* If a sum's only fault is inf - inf, the plain loop can skip the tiles whose totals are finite. */
static bool can_skip_tile(const folder *f, ptrdiff_t bundle, ptrdiff_t tile) {
    const reduction *r = f->r;
    if (r->tiles == 1 || r->kernels->ends != INFINITIES || f->doubts != FAULT_INVALID)
        return false;
    planes totals = planes_at(totals_of_bundle(r, bundle), tile * f->block.slice.lines);
    return !passes()->flag_not_finite((word *)f->staging, totals.data,
                                      plane(totals, r->kernels->parts - 1), f->block.slice.lines,
                                      false);
}

/* Returns the faults. */
static unsigned loop_tile(folder *f, ptrdiff_t tile) {
    const reduction *r = f->r;
    unsigned faults = 0;
    ptrdiff_t end = smaller((tile + 1) * r->tile, r->length);
    for (ptrdiff_t first = tile * r->tile; first < end && !are_all_nan(f, f->block.redo);
         first += r->count) {
        aim_fold(f, first, end);
        if (r->bundling.by_rows || f->views[SLOT_X].array.stored == FORMAT_C128)
            load_planes(f);
        else
            find_elements(f);
        take_faults();
        r->kernels->loop(&f->block);
        faults |= take_faults();
    }
    return faults;
}

/* Restores a folded infinity or zero that only the loop's order turned into NaN, and any part of a
 * sum that was finite. */
static void keep_what_stood(folder *f) {
    const fold_kernels *k = f->r->kernels;
    for (int p = 0; k->ends && p < k->parts; p++) {
        word *looped = plane(f->block.totals, p), *folded = plane(f->folded, p);
        for (ptrdiff_t line = 0; line < f->block.slice.lines; line++)
            if (isnan(looped[line]) || (k->ends == INFINITIES && isfinite(folded[line])))
                looped[line] = folded[line];
    }
}

/* The faults that could explain the totals of the flagged lines. */
static unsigned faults_shown(const folder *f) {
    unsigned shown = 0;
    for (int p = 0; p < f->r->kernels->parts; p++) {
        for (ptrdiff_t line = 0; line < f->block.slice.lines; line++) {
            word total = bits_of(f->block.redo[line]) ? plane(f->block.totals, p)[line] : 0;
            shown |= (isfinite(total) ? 0 : FAULT_OVERFLOW) | (isnan(total) ? FAULT_INVALID : 0);
        }
    }
    return shown;
}

void redo_wild_lines(folder *f, ptrdiff_t bundle) {
    if (!flag_wild_lines(f))
        return;
    unsigned faults = 0;
    for (ptrdiff_t tile = 0; tile < f->r->tiles; tile++)
        if (!can_skip_tile(f, bundle, tile))
            faults |= loop_tile(f, tile);
    keep_what_stood(f);
    f->faults |= faults & faults_shown(f);
}
