/* Times as ordinals: int64 values that compare as the times do, and that never fall as the scan
 * goes on. So one code serves integers and floats, forward and in reverse. */
#pragma once

#include <string.h>

#include "scan/job.h"

typedef struct {
    const char *data;
    ptrdiff_t stride;
    bool is_real;
    int64_t flip; /* XORed into an integer; only its sign bit is XORed into a float */
} timeline;

INLINE timeline timeline_for(format f, bool reverse, const char *data, ptrdiff_t stride) {
    return (timeline){data, stride, f == FORMAT_F64,
                      (f == FORMAT_U64 ? INT64_MIN : 0) ^ -(int64_t)reverse};
}

INLINE timeline timeline_of(const scan_job *job) {
    const operand *times = &job->set.arrays[times_slot(job)];
    return timeline_for(times->stored, job->reverse, times->data,
                        job->set.along.dims[0].stride[times_slot(job)]);
}

/* Neighbouring floats have neighbouring ordinals, and both zeros have the same one. */
INLINE int64_t ordinal_of_real(word time) {
    return bits_of(time) < 0 ? -(bits_of(time) & INT64_MAX) : bits_of(time);
}

INLINE word real_of_ordinal(int64_t ordinal) {
    return ordinal < 0 ? -word_of(-ordinal) : word_of(ordinal);
}

INLINE int64_t ordinal_of(const timeline *t, int64_t bits) {
    return t->is_real ? ordinal_of_real(word_of(bits ^ (t->flip & INT64_MIN))) : bits ^ t->flip;
}

INLINE int64_t bits_of_ordinal(const timeline *t, int64_t ordinal) {
    return t->is_real ? bits_of(real_of_ordinal(ordinal)) ^ (t->flip & INT64_MIN)
                      : ordinal ^ t->flip;
}

INLINE bool is_finite_ordinal(int64_t ordinal) {
    return -bits_of(INFINITY) < ordinal && ordinal < bits_of(INFINITY);
}

/* `has_nat` as in job_times. */
INLINE bool is_missing_time(const timeline *t, bool has_nat, int64_t ordinal) {
    return t->is_real ? !is_finite_ordinal(ordinal) : has_nat && ordinal == (NAT ^ t->flip);
}

INLINE int64_t ordinal_at(const timeline *t, ptrdiff_t at) {
    int64_t bits;
    memcpy(&bits, t->data + at * t->stride, sizeof bits);
    return ordinal_of(t, bits);
}

/* An engine that takes times calls this first. Returns FAULT_MISSING_TIME, FAULT_DISORDER,
 * OUT_OF_MEMORY or 0. */
int check_times(const scan_job *job);

/* The position, in scan order, at which that check has found FAULT_DISORDER. */
ptrdiff_t find_disorder(const scan_job *job);
