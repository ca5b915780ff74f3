#include "scan/window/counted_buffers.h"

#include <stdlib.h>

#include "array/passes.h"
#include "scan/window/lanes.h"

void counted_buffers_init(counted_buffers *c, piece_buffers *o, arena *a) {
    const window_plan *plan = o->plan;
    ptrdiff_t count = plan->count, size = count * plan->width;
    bool has_older = plan->in_parts && plan->size < plan->length + plan->shift + 1;
    *c = (counted_buffers){o, .pieces = (piece *)take_bytes(a, isa.lanes * sizeof(piece))};
    for (int k = 0; k < 2; k++)
        c->inputs[k] = take_planes(a, INPUT_PLANES, size, 0);
    c->outputs = take_planes(a, OUTPUTS, size, 0);
    c->rows = take_planes(a, plan->goes_across ? 0 : isa.lanes * INPUT_PLANES, count, 0);
    c->suffixes = take_planes(a, 1, (count + 1) * plan->kernels->words * isa.lanes, 0).data;
    c->prefixes = take_planes(a, plan->in_parts, set_words(plan), 0).data;
    c->checkpoints = take_planes(a, has_older, plan->size / count * set_words(plan), 0).data;
}

/* An element's address, if its line is contiguous float64. */
static char *lying_in_place(const piece *p, slot s, ptrdiff_t at) {
    const view *v = &p->views[s];
    bool fits = !p->order && v->array.stored == FORMAT_F64 && v->array.cast == FORMAT_F64 &&
                !v->array.swapped && v->along->dims[0].stride[s] == sizeof(word);
    return fits ? v->array.data + (p->begin + at) * sizeof(word) : NULL;
}

void load_lanes(counted_buffers *c, ptrdiff_t offset, ptrdiff_t count, planes inputs) {
    const window_plan *plan = c->moving->plan;
    if (c->goes_across) {
        read_piece(c->moving, c->pieces, c->pieces->first + offset, count, inputs);
        /* The last vector reaches past the end. */
        for (int k = 0; k < plan->kernels->inputs; k++)
            passes()->fill(plane(inputs, k) + count * c->pieces->lines, NAN, isa.lanes);
        return;
    }
    char *rows[2][MAX_LANES];
    int last = plan->kernels->inputs - 1;
    count = larger(count, isa.lanes);
    for (int lane = 0; lane < isa.lanes; lane++) {
        if (lane >= c->waiting) {
            rows[0][lane] = rows[0][0], rows[last][lane] = rows[last][0];
            continue;
        }
        const piece *p = &c->pieces[lane];
        ptrdiff_t first = p->first + offset;
        bool fits = first >= 0 && first + count <= smaller(p->length, p->end) &&
                    !has_array(plan->job, SLOT_MASK) && !is_integer(plan->job->type);
        for (int k = 0; fits && k <= last; k++)
            fits = (rows[k][lane] = lying_in_place(p, SLOT_X + k, first));
        c->in_place += fits * count;
        if (fits)
            continue;
        planes own = planes_from(c->rows, lane * INPUT_PLANES);
        read_piece(c->moving, p, first, count, own);
        rows[0][lane] = (char *)own.data, rows[last][lane] = (char *)plane(own, last);
    }
    for (int k = 0; k <= last; k++)
        lanes()->interleave(plane(inputs, k), rows[k], count);
}

void store_lanes(counted_buffers *c, ptrdiff_t offset, ptrdiff_t count) {
    const scan_job *job = c->moving->plan->job;
    if (c->goes_across) {
        write_piece(c->moving, c->pieces, c->pieces->first + offset, count, c->outputs);
        return;
    }
    char *rows[OUTPUTS][MAX_LANES];
    bool is_written[MAX_LANES], flags_lacks = has_array(job, SLOT_MISSING);
    for (int lane = 0; lane < isa.lanes; lane++) {
        const piece *p = &c->pieces[lane];
        bool fits = lane < c->waiting && count >= isa.lanes && !flags_lacks &&
                    !is_integer(job->type) && p->first + offset >= p->shift &&
                    p->first + offset + count <= p->end;
        char *place = fits ? lying_in_place(p, SLOT_OUT, p->first + offset - p->shift) : NULL;
        planes own = planes_from(c->rows, lane * INPUT_PLANES);
        rows[RESULTS][lane] = (is_written[lane] = place) ? place : (char *)plane(own, RESULTS);
        rows[LACKS][lane] = (char *)plane(own, LACKS);
        c->in_place += is_written[lane] * count;
    }
    for (int k = 0; k <= flags_lacks; k++)
        lanes()->deal(plane(c->outputs, k), rows[k], larger(count, isa.lanes));
    for (int lane = 0; lane < c->waiting; lane++)
        if (!is_written[lane])
            write_piece(c->moving, &c->pieces[lane], c->pieces[lane].first + offset, count,
                        planes_from(c->rows, lane * INPUT_PLANES));
}

prefetcher aim_ahead(const counted_buffers *c, slot s, ptrdiff_t offset, ptrdiff_t count) {
    const window_plan *plan = c->moving->plan;
    if (!plan->prefetches || !has_array(plan->job, s) || busy_lanes(c) == 1)
        return (prefetcher){0};
    ptrdiff_t step = plan->job->set.along.dims[0].stride[s];
    uintptr_t starts[2];
    for (int lane = 0; lane < 2; lane++) {
        const piece *p = &c->pieces[smaller(lane, c->waiting - 1)];
        ptrdiff_t at = p->begin + p->first + offset - (s == SLOT_OUT ? p->shift : 0);
        starts[lane] = (uintptr_t)p->views[s].array.data + at * step;
    }
    ptrdiff_t item = c->goes_across ? c->pieces->views[s].line_stride : step;
    ptrdiff_t items = c->goes_across ? c->pieces->lines : count;
    /* A cache line that it shares with the items before has been fetched for those. */
    uintptr_t lowest = starts[0] + (item < 0 ? (items - 1) * item : CACHE_LINE - 1);
    return (prefetcher){lowest, lowest + items * labs(item), isa.lanes * labs(item),
                        items * labs(item),
                        c->goes_across ? step : (ptrdiff_t)(starts[1] - starts[0])};
}
