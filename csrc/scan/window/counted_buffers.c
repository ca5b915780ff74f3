#include "scan/window/counted_buffers.h"

#include <stdlib.h>

#include "array/passes.h"
#include "scan/window/lanes.h"

/* The address of a position of a piece, in an array whose lines are contiguous. */
INLINE char *address_of(const window_plan *plan, const piece *p, slot s, ptrdiff_t at) {
    return p->data[s] + (p->begin + at) * plan->job->set.along.dims[0].stride[s];
}

/* All the lanes, if an array holds float32. */
INLINE unsigned float_lanes(const window_plan *plan, slot s) {
    return -(plan->job->set.arrays[s].stored == FORMAT_F32);
}

/* The positions after its own that a kernel's only vector reaches into. */
INLINE ptrdiff_t spill(const piece *p) {
    return p->lines > 1 && p->lines < isa.lanes ? isa.lanes : 0;
}

/* A position of a piece that goes across, if its array is just like a buffer. If not, NULL. */
INLINE word *as_words(const window_plan *plan, const piece *p, slot s, ptrdiff_t at) {
    char *address = address_of(plan, p, s, at);
    return float_lanes(plan, s) || (uintptr_t)address % sizeof(word) ? NULL : (word *)address;
}

INLINE planes pair_of(word *first, word *second) {
    return (planes){first,
                    (ptrdiff_t)((uintptr_t)second - (uintptr_t)first) / (ptrdiff_t)sizeof(word)};
}

static planes load_across(counted_buffers *c, ptrdiff_t first, ptrdiff_t count, planes buffer) {
    const window_plan *plan = c->io->plan;
    const piece *p = c->pieces;
    if (plan->reads_in_place && first >= 0 && first + count + spill(p) <= p->length) {
        word *x = as_words(plan, p, SLOT_X, first),
             *y = as_words(plan, p, SLOT_X + plan->kernels->inputs - 1, first);
        if (x && y) {
            c->in_place += count * p->lines;
            return pair_of(x, y);
        }
    }
    read_piece(c->io, p, first, count, buffer);
    for (int k = 0; spill(p) && k < plan->kernels->inputs; k++)
        passes()->fill(plane(buffer, k) + count * p->lines, NAN, isa.lanes);
    return buffer;
}

planes load_lanes(counted_buffers *c, ptrdiff_t offset, ptrdiff_t count, planes inputs) {
    const window_plan *plan = c->io->plan;
    if (c->goes_across)
        return load_across(c, c->pieces->first + offset, count, inputs);
    char *rows[MAX_WINDOW_DATA][MAX_LANES];
    int last = plan->kernels->inputs - 1;
    unsigned in_place = 0; /* a bit for each lane */
    count = larger(count, isa.lanes);
    for (int lane = 0; lane < isa.lanes; lane++) {
        if (lane >= c->waiting) {
            rows[0][lane] = rows[0][0], rows[last][lane] = rows[last][0];
            in_place |= (in_place & 1) << lane;
            continue;
        }
        const piece *p = &c->pieces[lane];
        ptrdiff_t first = p->first + offset;
        if (plan->reads_in_place && first >= 0 && first + count <= smaller(p->length, p->end)) {
            rows[0][lane] = address_of(plan, p, SLOT_X, first);
            rows[last][lane] = address_of(plan, p, SLOT_X + last, first);
            in_place |= 1 << lane;
            c->in_place += count;
            continue;
        }
        planes own = planes_from(c->rows, lane * INPUT_PLANES);
        read_piece(c->io, p, first, count, own);
        rows[0][lane] = (char *)own.data, rows[last][lane] = (char *)plane(own, last);
    }
    for (int k = 0; k <= last; k++)
        lanes()->interleave(plane(inputs, k), rows[k], count,
                            in_place ? in_place & float_lanes(plan, SLOT_X + k) : 0);
    return inputs;
}

planes place_for_results(counted_buffers *c, ptrdiff_t offset, ptrdiff_t count) {
    const window_plan *plan = c->io->plan;
    const piece *p = c->pieces;
    ptrdiff_t first = p->first + offset;
    bool is_inside = first >= p->shift && first + count + spill(p) <= p->end;
    word *out = c->goes_across && plan->writes_in_place && is_inside
                    ? as_words(plan, p, SLOT_OUT, first - p->shift)
                    : NULL;
    return out ? pair_of(out, plane(c->outputs, LACKS)) : c->outputs;
}

static void store_across(counted_buffers *c, ptrdiff_t first, ptrdiff_t count, planes outputs) {
    const piece *p = c->pieces;
    if (outputs.data == c->outputs.data) {
        write_piece(c->io, p, first, count, outputs);
        return;
    }
    c->in_place += count * p->lines;
    if (has_array(c->io->plan->job, SLOT_MISSING))
        flag_nan_results(c->io, p, (slice){p->begin + first - p->shift, count, p->lines, false},
                         (char *)outputs.data);
}

void store_lanes(counted_buffers *c, ptrdiff_t offset, ptrdiff_t count, planes outputs) {
    const window_plan *plan = c->io->plan;
    if (c->goes_across) {
        store_across(c, c->pieces->first + offset, count, outputs);
        return;
    }
    char *rows[OUTPUTS][MAX_LANES];
    unsigned in_place = 0; /* a bit for each lane */
    for (int lane = 0; lane < isa.lanes; lane++) {
        const piece *p = &c->pieces[lane];
        planes own = planes_from(c->rows, lane * INPUT_PLANES);
        rows[RESULTS][lane] = (char *)plane(own, RESULTS);
        rows[LACKS][lane] = (char *)plane(own, LACKS);
        if (plan->writes_in_place && lane < c->waiting && count >= isa.lanes &&
            p->first + offset >= p->shift && p->first + offset + count <= p->end) {
            rows[RESULTS][lane] = address_of(plan, p, SLOT_OUT, p->first + offset - p->shift);
            in_place |= 1 << lane;
            c->in_place += count;
        }
    }
    unsigned floats = in_place & float_lanes(plan, SLOT_OUT);
    for (int k = 0; k <= needs_lacks(plan->job); k++)
        lanes()->deal(plane(c->outputs, k), rows[k], larger(count, isa.lanes), floats);
    if (floats)
        c->io->faults |= take_faults() & FAULT_OVERFLOW;
    for (int lane = 0; lane < c->waiting; lane++) {
        const piece *p = &c->pieces[lane];
        ptrdiff_t first = p->first + offset;
        if (!(in_place >> lane & 1))
            write_piece(c->io, p, first, count, planes_from(c->rows, lane * INPUT_PLANES));
        else if (has_array(plan->job, SLOT_MISSING))
            flag_nan_results(c->io, p, (slice){p->begin + first - p->shift, count, 1, false},
                             rows[RESULTS][lane]);
    }
}

prefetcher prefetcher_for_lanes(const counted_buffers *c, slot s, ptrdiff_t offset,
                                ptrdiff_t count) {
    const window_plan *plan = c->io->plan;
    if (!has_array(plan->job, s))
        return (prefetcher){0};
    if (plan->fetches_next_bundle) {
        view v = view_of_piece(plan, c->pieces, s);
        return prefetcher_for_next(&v, plan->job->set.arrays[s].data,
                                   &(slice){0, plan->length, c->pieces->lines, false}, 0);
    }
    ptrdiff_t step = plan->job->set.along.dims[0].stride[s];
    uintptr_t starts[2];
    for (int lane = 0; lane < 2; lane++) {
        const piece *p = &c->pieces[smaller(lane, c->waiting - 1)];
        ptrdiff_t at = p->begin + p->first + offset - (s == SLOT_OUT ? p->shift : 0);
        starts[lane] = (uintptr_t)p->data[s] + at * step;
    }
    /* The positions of a line, or those of a whole narrow panel, are one stretch. */
    ptrdiff_t lines = c->pieces->lines,
              item = lines > 1 ? view_of_piece(plan, c->pieces, s).line_stride : step;
    bool is_one_stretch = step == lines * item;
    ptrdiff_t items = is_one_stretch ? count * lines : lines, bytes = items * llabs(item);
    /* A cache line that it shares with the items before has been fetched for those. */
    uintptr_t lowest = starts[0] + (item < 0         ? (items - 1) * item
                                    : is_one_stretch ? CACHE_LINE - 1
                                                     : 0);
    return (prefetcher){lowest, lowest + bytes,
                        (busy_lanes(c) == 1 ? PREFETCH_PERIOD : PREFETCH_ITEMS) * llabs(item),
                        bytes, is_one_stretch ? (ptrdiff_t)(starts[1] - starts[0]) : step};
}
