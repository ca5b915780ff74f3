/* Times as keys: int64 that are in the same order, and that never fall as the scan goes on. */
#pragma once

#include <string.h>

#include "scan/job.h"

typedef struct {
    const char *data;
    ptrdiff_t stride;
    bool is_real;
    int64_t flip; /* of an integer's bits; for a float, all of them in reverse */
} timeline;

INLINE timeline timeline_of(const scan_job *job) {
    const operand *times = &job->set.arrays[times_slot(job)];
    int64_t flip = (times->stored == FORMAT_U64 ? INT64_MIN : 0) ^ -(int64_t)job->reverse;
    return (timeline){times->data, job->set.along.dims[0].stride[times_slot(job)],
                      job->times.are_real, flip};
}

/* Neighbouring floats have neighbouring keys, and both zeros have one. */
INLINE int64_t key_of_real(word time) {
    return bits_of(time) < 0 ? -(bits_of(time) & INT64_MAX) : bits_of(time);
}

INLINE word real_of_key(int64_t key) { return key < 0 ? -word_of(-key) : word_of(key); }

INLINE int64_t key_of(const timeline *t, int64_t bits) {
    return t->is_real ? key_of_real(word_of(bits ^ (t->flip & INT64_MIN))) : bits ^ t->flip;
}

INLINE int64_t key_at(const timeline *t, ptrdiff_t at) {
    int64_t bits;
    memcpy(&bits, t->data + at * t->stride, sizeof bits);
    return key_of(t, bits);
}

/* An engine that takes times calls this first. Returns FAULT_MISSING_TIME, FAULT_DISORDER,
 * OUT_OF_MEMORY or 0. */
int check_times(const scan_job *job);
