#include "broadcast/plan.h"

#include "parallel/parallel.h"

enum { BLOCK_BYTES = 4096, UNBUFFERED_BLOCK_BYTES = 64 << 10 };

static space isolated(dimension *room, const space *all, slot s) {
    space own = {0, s + 1, room};
    for (int d = 0; d < all->rank; d++)
        space_extend(&own, all->dims[d].size)->stride[s] = all->dims[d].stride[s];
    space_merge(&own);
    return own;
}

static void cut_blocks(binary_plan *p, const space *all) {
    ptrdiff_t bytes = p->needs_buffers || p->prefetches ? BLOCK_BYTES : UNBUFFERED_BLOCK_BYTES;
    ptrdiff_t most = bytes / size_of(p->job->type), rows = 1;
    for (int d = all->rank - 1; d >= 0 && rows * all->dims[d].size <= most; d--)
        rows *= all->dims[d].size;
    p->sweep = rows == 1 ? all->dims[all->rank - 1].size : p->length;
    p->block = smaller(most - most % rows, p->sweep);
    p->blocks_in_sweep = divide_up(p->sweep, p->block);
    p->blocks = p->length / p->sweep * p->blocks_in_sweep;
}

/* In the units of team_for. */
static ptrdiff_t work_of(const binary_plan *p) {
    format type = p->job->type;
    int eighths = p->casts ? 16 : is_half(type) ? 4 : size_of(type) * parts_of(type);
    for (int k = 0; k < ARRAYS; k++)
        eighths += !p->is_dense[k] && p->period[k] > p->block ? 4 : 0;
    return smaller(p->length / 8, PTRDIFF_MAX / 64) * eighths;
}

void plan_binary(binary_plan *p, const binary_job *job, dimension *room) {
    const space *all = &job->set.along;
    const operand *out = &job->set.arrays[SLOT_OUT];
    *p = (binary_plan){.job = job, .length = space_size(all)};
    p->non_temporal = !job->out_is_new && outgrows_cache(p->length * size_of(out->stored)) &&
                      !is_in_place(&job->set);
    /* A new result is bound by its page faults, so prefetching then helps only where the arithmetic
     * is slow. */
    p->prefetches =
        is_worth_prefetching(p->length / 4, out) && (!job->out_is_new || is_widened(job->type));
    p->needs_buffers = p->non_temporal;
    for (int k = 0; k < ARRAYS; k++) {
        slot s = SLOT_OUT + k;
        p->spaces[k] = room ? isolated(room + k * all->rank, all, s) : *all;
        const dimension *outer = p->spaces[k].dims;
        const operand *array = &job->set.arrays[s];
        p->is_dense[k] = p->spaces[k].rank == 1 && array->stored == job->type && !array->swapped &&
                         outer->stride[s] == size_of(job->type);
        p->needs_buffers |= !p->is_dense[k];
        p->casts |= array->stored != job->type;
        p->period[k] = outer->stride[s] ? p->length : p->length / outer->size;
    }
    cut_blocks(p, all);
    p->team = smaller(team_for(work_of(p)), p->blocks);
}
