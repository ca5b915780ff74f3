#include "scan/lag/pairs.h"

#include <string.h>

#include "array/items.h"
#include "base/convert.h"

void pair_buffers_init(pair_buffers *io, const scan_job *job, ptrdiff_t count, arena *a) {
    format given = job->set.arrays[SLOT_X].stored;
    io->job = job;
    io->size = size_of(given);
    io->reads_elements = ((const lag_kernels *)job->kernels)->reads_elements;
    io->non_temporal = false;
    word blank = job->is_datetime ? word_of(NAT) : is_integer(given) ? 0 : NAN;
    convert()->narrow(io->blank, (planes){&blank, 0}, 1, given);
    io->elements = take_bytes(a, count * io->size);
    io->partners = take_bytes(a, count * io->size);
    char **flags[] = {&io->masked, &io->masked_partners, &io->vacant, &io->resets, &io->missing};
    for (size_t k = 0; k < sizeof flags / sizeof *flags; k++)
        *flags[k] = take_bytes(a, count);
    io->staging = take_bytes(a, count * MAX_ITEM_SIZE);
    io->values = take_planes(a, 2, count, 0);
    io->spare = take_planes(a, 2, count, 0);
}

/* NULL unless the slice is one stretch. */
static char *in_place(const view *v, const slice *s) {
    stretches r = find_stretches(v, s);
    return r.count == 1 ? r.data : NULL;
}

const char *items_of(const view *v, const slice *s, char *buffer) {
    const char *items = in_place(v, s);
    if (!items)
        gather(v, s, buffer);
    return items ? items : buffer;
}

/* A vacant place is missing unless there is a fill value. Any other is where an item is masked. */
static const char *find_missing(pair_buffers *io, pairs p, ptrdiff_t count, bool has_fill) {
    const char *flags[] = {p.masked_partners, io->reads_elements ? p.masked : NULL};
    const char *unfilled = has_fill ? NULL : p.vacant;
    if (!flags[0] && !flags[1])
        return unfilled;
    if (unfilled)
        memcpy(io->missing, unfilled, count);
    else
        memset(io->missing, 0, count);
    for (int k = 0; k < 2; k++)
        if (flags[k])
            item_passes()->add_flags(io->missing, flags[k], p.vacant, count);
    return io->missing;
}

static unsigned run_kernel(pair_buffers *io, pairs p, ptrdiff_t count, char *room, lag_block *b) {
    const scan_job *job = io->job;
    const char *fill = job->set.arrays[SLOT_INITIAL].data;
    const char *missing = find_missing(io, p, count, fill);
    if (p.vacant && fill) {
        item_passes()->replace(io->partners, p.partners, p.vacant, fill, count, io->size);
        p.partners = io->partners;
    }
    if (missing) {
        item_passes()->replace(io->partners, p.partners, missing, io->blank, count, io->size);
        p.partners = io->partners;
    }
    *b = (lag_block){.count = count,
                     .given = job->set.arrays[SLOT_X].stored,
                     .result = job->type,
                     .is_datetime = job->is_datetime,
                     .elements = p.elements,
                     .partners = p.partners,
                     .missing = missing,
                     .room = room,
                     .values = io->values,
                     .spare = io->spare};
    unsigned faults = ((const lag_kernels *)job->kernels)->run(b);
    word blank = missing_result(job);
    char *values = (char *)io->values.data;
    if (missing && !b->results && is_integer(b->given))
        item_passes()->replace(values, values, missing, (char *)&blank, count, sizeof blank);
    return faults;
}

unsigned show_pairs(pair_buffers *io, pairs p, ptrdiff_t count) {
    lag_block b;
    unsigned faults = run_kernel(io, p, count, NULL, &b);
    if (b.results)
        convert()->widen(io->values, b.results, count, b.given);
    return faults;
}

unsigned write_pairs(pair_buffers *io, pairs p, const view views[], const slice *s) {
    const scan_job *job = io->job;
    const view *out = &views[SLOT_OUT];
    ptrdiff_t count = slice_size(s);
    bool takes_items = out->array.stored == views[SLOT_X].array.stored;
    char *there = takes_items && !io->non_temporal ? in_place(out, s) : NULL;
    lag_block b;
    unsigned faults = run_kernel(io, p, count,
                                 there         ? there
                                 : takes_items ? io->staging
                                               : NULL,
                                 &b);
    if (has_array(job, SLOT_MISSING))
        write_items(&views[SLOT_MISSING], s,
                    b.missing ? (char *)b.missing : memset(io->missing, 0, count), false);
    if (b.results && takes_items) {
        /* Bytes are swapped where they are, which must not be in x. */
        if (out->array.swapped)
            b.results = memmove(io->staging, b.results, count * io->size);
        if (there && b.results != there)
            item_passes()->copy(there, b.results, count * io->size);
        if (!there)
            write_items(out, s, (char *)b.results, io->non_temporal);
        return faults;
    }
    if (b.results)
        convert()->widen(io->values, b.results, count, b.given);
    return faults |
           write_slice(out, s, io->values, widest_of(job->type), io->non_temporal, io->staging);
}
