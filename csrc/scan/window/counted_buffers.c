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

void load_lanes(counted_buffers *c, ptrdiff_t offset, ptrdiff_t count, planes inputs) {
    const window_plan *plan = c->io->plan;
    if (c->goes_across) {
        read_piece(c->io, c->pieces, c->pieces->first + offset, count, inputs);
        /* The last vector reaches past the end. */
        for (int k = 0; c->pieces->lines > 1 && k < plan->kernels->inputs; k++)
            passes()->fill(plane(inputs, k) + count * c->pieces->lines, NAN, isa.lanes);
        return;
    }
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
}

void store_lanes(counted_buffers *c, ptrdiff_t offset, ptrdiff_t count) {
    const window_plan *plan = c->io->plan;
    if (c->goes_across) {
        write_piece(c->io, c->pieces, c->pieces->first + offset, count, c->outputs);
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
    if (!has_array(plan->job, s) || busy_lanes(c) == 1)
        return (prefetcher){0};
    ptrdiff_t step = plan->job->set.along.dims[0].stride[s];
    uintptr_t starts[2];
    for (int lane = 0; lane < 2; lane++) {
        const piece *p = &c->pieces[smaller(lane, c->waiting - 1)];
        ptrdiff_t at = p->begin + p->first + offset - (s == SLOT_OUT ? p->shift : 0);
        starts[lane] = (uintptr_t)p->data[s] + at * step;
    }
    ptrdiff_t item = c->goes_across ? view_of_piece(plan, c->pieces, s).line_stride : step;
    ptrdiff_t items = c->goes_across ? c->pieces->lines : count;
    /* A cache line that it shares with the items before has been fetched for those. */
    uintptr_t lowest = starts[0] + (item < 0 ? (items - 1) * item : CACHE_LINE - 1);
    return (prefetcher){lowest, lowest + items * labs(item), isa.lanes * labs(item),
                        items * labs(item),
                        c->goes_across ? step : (ptrdiff_t)(starts[1] - starts[0])};
}
