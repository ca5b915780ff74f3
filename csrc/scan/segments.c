#include "scan/segments.h"

#include <string.h>

#include "base/convert.h"

void mark_offsets(const scan_job *job, slice s, ptrdiff_t step, char *resets) {
    /* A reverse scan meets a segment's end first. */
    ptrdiff_t lowest =
        job->reverse ? space_size(&job->set.along) - (s.first + s.count - 1) : s.first;
    ptrdiff_t k = 0;
    for (ptrdiff_t beyond = job->offset_count; k < beyond;) {
        ptrdiff_t middle = k + (beyond - k) / 2;
        if (job->offsets[middle] < lowest)
            k = middle + 1;
        else
            beyond = middle;
    }
    for (; k < job->offset_count; k++) {
        size_t at = (size_t)job->offsets[k] - lowest;
        if (at >= (size_t)s.count)
            break;
        char *flag = resets + (job->reverse ? s.count - 1 - at : at) * step;
        for (ptrdiff_t line = 0; line < s.lines; line++)
            flag[line * line_step(&s)] = 1;
    }
}

void read_resets(const scan_job *job, const view views[], const slice *s, char *resets,
                 planes spare, char *staging) {
    if (job->offsets) {
        memset(resets, 0, slice_size(s));
        mark_offsets(job, *s, position_step(s), resets);
    } else if (views[SLOT_RESET].array.stored == FORMAT_BOOL) {
        gather(&views[SLOT_RESET], s, resets);
    } else {
        read_cast_slice(&views[SLOT_RESET], s, spare, staging);
        convert()->narrow(resets, spare, slice_size(s), FORMAT_BOOL);
    }
}

bool has_own_segments(const scan_job *job) {
    for (int d = 0; has_array(job, SLOT_RESET) && d < job->set.across.rank; d++)
        if (job->set.across.dims[d].stride[SLOT_RESET])
            return true;
    return false;
}
