#include "array/values.h"

#include <string.h>

#include "base/control.h"
#include "base/convert.h"

INLINE bool is_one_word(format f) { return size_of(f) == sizeof(word) && parts_of(f) == 1; }

void read_slice(const view *v, const slice *s, planes to, char *staging) {
    format stored = v->array.stored;
    stretches r = find_stretches(v, s);
    for (ptrdiff_t i = 0; i < r.count; i++)
        convert()->widen(planes_at(to, i * r.items), r.data + i * r.stride, r.items, stored);
    if (r.count)
        return;
    gather(v, s, is_one_word(stored) ? (char *)to.data : staging);
    if (!is_one_word(stored))
        convert()->widen(to, staging, slice_size(s), stored);
}

static void read_floats(const view *v, const slice *s, char *to, char *staging) {
    format stored = v->array.stored;
    if (!is_half(stored)) {
        gather(v, s, to);
        return;
    }
    stretches r = find_stretches(v, s);
    if (!r.count) {
        gather(v, s, staging);
        r = (stretches){staging, 1, slice_size(s), 0};
    }
    for (ptrdiff_t i = 0; i < r.count; i++)
        convert()->widen_halves(to + i * r.items * sizeof(float), r.data + i * r.stride, r.items,
                                stored);
}

source float_source(const view *v, const slice *s, ptrdiff_t multiple, char *buffer,
                    char *staging) {
    source in_place = is_half(v->array.stored) ? (source){0} : source_in_place(v, s, multiple);
    if (in_place.data)
        return in_place;
    read_floats(v, s, buffer, staging);
    /* Garbage in the lanes past the end could overflow, and have the block done again. */
    int size = size_of(floats_of(v->array.stored));
    memset(buffer + slice_size(s) * size, 0, PLANE_SLACK * sizeof(word));
    return dense_source(s, buffer, size);
}

static unsigned round_values(planes values, ptrdiff_t count, format to, char *staging) {
    if (to == widest_of(to))
        return 0;
    unsigned faults = convert()->narrow(staging, values, count, to);
    convert()->widen(values, staging, count, to);
    return faults;
}

unsigned cast_values(planes values, ptrdiff_t count, format from, format to, char *staging) {
    take_faults();
    unsigned faults = convert()->change_domain(values, count, from, to);
    /* ml_dtypes casts through float32. */
    if (to == FORMAT_BF16)
        faults |= round_values(values, count, FORMAT_F32, staging);
    faults |= round_values(values, count, to, staging);
    return (faults & FAULT_INVALID) | ((faults | take_faults()) & FAULT_OVERFLOW);
}

unsigned read_cast_slice(const view *v, const slice *s, planes to, char *staging) {
    read_slice(v, s, to, staging);
    return is_lossy(&v->array)
               ? cast_values(to, slice_size(s), v->array.stored, v->array.cast, staging)
               : 0;
}

unsigned write_slice(const view *v, const slice *s, planes values, format wide, bool non_temporal,
                     char *staging) {
    format stored = v->array.stored;
    ptrdiff_t count = slice_size(s);
    unsigned faults = 0;
    if (stored == wide && v->array.cast == stored && is_one_word(stored)) {
        write_items(v, s, (char *)values.data, non_temporal);
        return 0;
    }
    /* The CPU's flags so far come from intermediate values, whose faults the kernels report. */
    take_faults();
    if (v->array.cast != stored)
        faults |= round_values(values, count, v->array.cast, staging);
    if (domain_of(stored) != domain_of(wide))
        faults |= convert()->change_domain(values, count, wide, stored);

    stretches r = find_stretches(v, s);
    if (r.count && !non_temporal) {
        for (ptrdiff_t i = 0; i < r.count; i++)
            faults |= convert()->narrow(r.data + i * r.stride, planes_at(values, i * r.items),
                                        r.items, stored);
    } else if (is_one_word(stored)) {
        write_items(v, s, (char *)values.data, non_temporal);
    } else {
        faults |= convert()->narrow(staging, values, count, stored);
        write_items(v, s, staging, non_temporal);
    }
    return (faults | take_faults()) & FAULT_OVERFLOW;
}
