#include "scan/window/stretch.h"

#include <stdlib.h>

#include "parallel/pages.h"
#include "scan/window/holistic_kernels.h"

static size_t lay_out(stretch_buffers *s, const window_plan *plan) {
    arena a = {s->memory, 0};
    bool needs_rows = is_holistic(plan->kernels) && plan->width > 1;
    ptrdiff_t summary = plan->kernels->words * (plan->width == 1 ? 1 : isa.lanes);
    s->inputs = take_planes(&a, INPUT_PLANES, s->room * plan->width, 0);
    s->outputs = take_planes(&a, OUTPUTS, s->room * plan->width, 0);
    s->rows = take_planes(&a, needs_rows * (plan->kernels->inputs + 1), s->room * plan->width, 0);
    s->scratch =
        take_planes(&a, 1, summary ? (s->room + 1) * summary : scratch_for(s->room), 0).data;
    int64_t **lists[] = {&s->ordinals, &s->starts, &s->stops, &s->ends};
    for (int k = 0; k < 4; k++)
        *lists[k] = (int64_t *)take_planes(&a, plan->job->by_time, s->room, 0).data;
    return a.used * sizeof(word);
}

bool make_stretch_room(stretch_buffers *s, const window_plan *plan, ptrdiff_t positions) {
    if (positions <= s->room)
        return true;
    free(s->memory);
    *s = (stretch_buffers){.room = positions + positions / 4};
    size_t bytes = lay_out(s, plan);
    if (!(s->memory = malloc(bytes)))
        s->room = 0;
    else
        prefer_huge_pages((char *)s->memory, bytes);
    lay_out(s, plan);
    return s->memory;
}
