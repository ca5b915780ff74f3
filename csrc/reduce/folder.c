#include "reduce/folder.h"

#include <string.h>

static ptrdiff_t block_pitch(const reduction *r) {
    return round_up(r->bundling.lines * r->count, FOLD_WIDTH) + FOLD_WIDTH;
}
static ptrdiff_t line_pitch(const reduction *r) {
    return round_up(r->bundling.lines + 1, PLANE_SLACK);
}

/* Two planes of elements, two of staging, four of totals and one of flags. */
size_t folder_scratch_bytes(const reduction *r) {
    return (4 * block_pitch(r) + 5 * line_pitch(r)) * sizeof(word);
}

void folder_init(folder *f, reduction *r, char *scratch) {
    f->r = r;
    f->faults = 0;
    f->x = (planes){(word *)scratch, block_pitch(r)};
    f->staging = (char *)plane(f->x, 2);
    f->block.totals = (planes){plane(f->x, 4), line_pitch(r)};
    f->folded = planes_from(f->block.totals, 2);
    f->block.redo = plane(f->folded, 2);
    f->block.identity = r->job->op->identity(r->job->type);
    f->block.slice.by_rows = r->bundling.by_rows;
}

void use_planes(fold_block *b, planes x) {
    b->reads_floats = b->reads_pairs = false;
    for (int p = 0; p < MAX_PARTS; p++)
        b->source[p] = dense_source(&b->slice, plane(x, p), sizeof(word));
}

void load_planes(folder *f) {
    f->faults |= read_cast_slice(&f->views[SLOT_X], &f->block.slice, f->x, f->staging);
    use_planes(&f->block, f->x);
}

static source pair_source(folder *f, ptrdiff_t unit) {
    const slice *s = &f->block.slice;
    source in_place = source_in_place(&f->views[SLOT_X], s, unit);
    if (in_place.data)
        return in_place;
    gather(&f->views[SLOT_X], s, (char *)f->x.data);
    /* Garbage in the lanes past the end could fault, and have the lines done again. */
    memset(f->x.data + 2 * slice_size(s), 0, PLANE_SLACK * size_of(FORMAT_C128));
    return dense_source(s, f->x.data, size_of(FORMAT_C128));
}

void find_elements(folder *f) {
    fold_block *b = &f->block;
    const view *x = &f->views[SLOT_X];
    b->ahead = f->r->prefetches ? prefetcher_for_next(x, f->r->job->set.arrays[SLOT_X].data,
                                                      &b->slice, b->slice.count)
                                : (prefetcher){0};
    b->reads_floats = fits_floats(&x->array) && f->r->kernels->reads_floats;
    ptrdiff_t unit = kernel_unit(&b->slice, isa.lanes);
    b->reads_pairs = x->array.stored == FORMAT_C128 && !is_lossy(&x->array);
    if (b->reads_pairs)
        b->source[0] = pair_source(f, unit);
    else if (b->reads_floats)
        b->source[0] = float_source(x, &b->slice, unit, (char *)f->x.data, f->staging);
    else
        b->source[0] = is_wide(&x->array) ? source_in_place(x, &b->slice, unit) : (source){0};
    if (!b->source[0].data)
        load_planes(f);
}

void aim_fold(folder *f, ptrdiff_t first, ptrdiff_t end) {
    f->block.slice.first = first;
    f->block.slice.count = smaller(f->r->count, end - first);
}

bool are_all_nan(const folder *f, const word *flags) {
    const word *real = f->block.totals.data,
               *imag = plane(f->block.totals, f->r->kernels->parts - 1);
    for (ptrdiff_t line = 0; line < f->block.slice.lines; line++)
        if ((!flags || bits_of(flags[line])) && !(isnan(real[line]) && isnan(imag[line])))
            return false;
    return true;
}
