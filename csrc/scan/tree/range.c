#include "scan/tree/range.h"

#include "scan/tree/finish.h"
#include "scan/tree/load.h"

/* Computes the block's local values. Returns whether they are all tame. */
static bool scan_block(worker *w) {
    find_source(w);
    w->block.sink = dense_sink(&w->block.slice, LOCAL_VALUES, w->block.local);
    bool tame = w->plan->kernels->scan_local(&w->block, &w->frontier);
    advance_running(&w->frontier);
    return tame;
}

bool has_settled(worker *w) {
    const tree_plan *plan = w->plan;
    const frontier *f = &w->frontier;
    /* A NaN shows as a troubled frontier, unless the operation names a part in which to look for
     * one. */
    int first_part = plan->kernels->lasting_nan_part;
    if (w->is_settled || !plan->can_settle || !(f->troubled || first_part))
        return w->is_settled;
    planes last = last_results(w);
    for (ptrdiff_t line = 0; line < w->block.slice.lines; line++) {
        if (f->troubled && bits_of(f->status[line]) & ~STATUS_PLAIN)
            return false;
        for (int p = first_part; p < plan->kernels->parts; p++)
            if (!isnan(plane(last, p)[line]))
                return false;
    }
    return w->is_settled = true;
}

void scan_range(worker *w, ptrdiff_t first, ptrdiff_t end) {
    while (first < end) {
        if (w->pages)
            claim_pages_ahead(w->pages, &w->views[SLOT_OUT], first);
        if (first && has_settled(w)) {
            first = aim_block(w, first, end);
            write_nans(w);
            continue;
        }
        first = aim_block(w, first, end);
        if (w->block.position % TILE == 0 && !w->block.starts_afresh)
            start_tile(w);
        if (scan_to_results(w)) {
            advance_running(&w->frontier);
            w->last_is_stale = true;
        } else {
            last_results(w);
            finish_block(w, scan_block(w));
        }
    }
}
