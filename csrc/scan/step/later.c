#include "scan/step/later.h"

void show_later(const scan_job *job, planes saved, ptrdiff_t lines, word time, word *results) {
    const step_kernels *kernels = (const step_kernels *)job->kernels;
    word words[MAX_WORDS * PLANE_SLACK], missing = NAN;
    planes state = {words, PLANE_SLACK};
    step_block b = {.count = 1,
                    .lines = 1,
                    .before = state,
                    .after = state,
                    .job = job,
                    .flags = FLAGS_IN_NANS,
                    .exclusive = job->exclusive};
    for (int k = 0, last = step_inputs(kernels->traits) - 1; k <= last; k++)
        b.inputs[k].parts[0].data = (char *)(k < last ? &missing : &time);
    for (ptrdiff_t line = 0; line < lines; line++) {
        for (int k = 0; k < kernels->traits->words; k++)
            *plane(state, k) = plane(saved, 1 + k)[line];
        b.results[0].parts[0].data = (char *)(results + line);
        kernels->line(&b);
    }
}
