#include "scan/window/holistic.h"

#include "array/passes.h"
#include "base/move.h"

/* Between a row of lines for each position, and a row of positions for each line. */
static void transpose(word *by_position, word *by_line, ptrdiff_t pitch, ptrdiff_t positions,
                      ptrdiff_t lines, bool back) {
    pace across = {lines * sizeof(word), sizeof(word)},
         along = {sizeof(word), pitch * sizeof(word)};
    if (back)
        move()->copy((char *)by_position, across, (char *)by_line, along, positions, lines,
                     sizeof(word));
    else
        move()->copy((char *)by_line, along, (char *)by_position, across, positions, lines,
                     sizeof(word));
}

void slide_lines(stretch_buffers *s, piece_buffers *io, const piece *run, ptrdiff_t lowest,
                 ptrdiff_t positions, line_windows w) {
    const scan_job *job = io->plan->job;
    const holistic_kernels *kernels = (const holistic_kernels *)job->kernels;
    int inputs = kernels->common.inputs;
    ptrdiff_t lines = run->lines, pitch = positions + LINE_SLACK;
    planes rows = lines > 1 ? s->rows : s->inputs;
    word *results = lines > 1 ? plane(rows, inputs) : s->outputs.data;
    read_piece(io, run, lowest, positions, s->inputs);
    for (int k = 0; lines > 1 && k < inputs; k++)
        transpose(plane(s->inputs, k), plane(rows, k), pitch, positions, lines, false);

    w.domain = domain_of(job->type), w.scratch = s->scratch, w.parameters = job->parameters;
    w.report = job->report;
    bool is_unsound = false;
    take_faults();
    for (ptrdiff_t line = 0; line < lines; line++) {
        for (int k = 0; k < inputs; k++)
            passes()->fill(plane(rows, k) + line * pitch + positions, NAN,
                           LINE_SLACK - PLANE_SLACK);
        w.values = rows.data + line * pitch, w.gaps = plane(rows, inputs - 1) + line * pitch;
        w.results = results + line * pitch;
        is_unsound |= kernels->slide(&w);
    }
    note_outcome(io, is_unsound);

    if (lines > 1)
        transpose(s->outputs.data, results, pitch, w.count, lines, true);
    if (is_integer(job->result))
        as_whole_places(s->outputs, w.count * lines);
    write_piece(io, run, lowest + w.own, w.count, s->outputs);
}

bool slide_holistic(stretch_buffers *s, piece_buffers *io, piece *run, ptrdiff_t first,
                    ptrdiff_t end) {
    const window_plan *plan = io->plan;
    const word *parameters = plan->job->parameters;
    ptrdiff_t size = fmin(parameters[WINDOW_SIZE], 0x1p62);
    ptrdiff_t ahead = parameters[CENTER] ? (size - 1) / 2 : -plan->job->exclusive;
    line_windows w = {.own = smaller(size - 1 - ahead, run->length)};
    w.trimmed = size - 1 - ahead - w.own;
    w.size = w.own + 1 + smaller(ahead, run->length - 1);
    run->shift = 0, run->end = run->length;
    /* Stretches of equal length leave no short one at the end. */
    ptrdiff_t step = divide_up(end - first, divide_up(end - first, plan->stretch));
    for (; first < end; first += step) {
        w.count = smaller(step, end - first);
        ptrdiff_t lowest = first - w.own, positions = w.count + w.size - 1;
        w.length = smaller(positions, run->length - lowest);
        if (!make_stretch_room(s, plan, positions + LINE_SLACK))
            return false;
        slide_lines(s, io, run, lowest, positions, w);
    }
    return true;
}
