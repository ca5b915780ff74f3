#include "scan/window/live.h"

#include "base/move.h"
#include "parallel/parallel.h"
#include "scan/window/memo.h"
#include "scan/window/timed.h"
#include "scan/window/window.h"

enum { BLOCK_ELEMENTS = 1024, LONGEST_BLOCK = 256 };
/* The window engine pays from so many elements, and so many times what the tracks hold. */
enum { FEWEST_IN_BULK = 128, BULK_RATIO = 3 };

typedef struct {
    window_plan plan; /* only what pieces need of one */
    window_shape shape;
    grouping grouping;
    ptrdiff_t lines; /* of a track */
    /* The bundles that the tracks at hand cover, and the piece that is aimed at one of them. */
    ptrdiff_t first_bundle, end_bundle, aimed;
    piece piece;
    piece_buffers io;
    planes bundle;          /* a block's inputs or outputs, in one bundle */
    planes inputs, outputs; /* and in all the lines of a track, in its order */
    ptrdiff_t taken;        /* rows, through tracks */
} feeder;

static size_t lay_out(feeder *f, word *scratch) {
    arena a = {scratch, 0};
    piece_buffers_init(&f->io, &f->plan, &a);
    f->bundle = take_planes(&a, INPUT_PLANES, f->io.size, 0);
    f->inputs = take_planes(&a, f->plan.kernels->inputs, f->plan.count * f->lines, 0);
    f->outputs = take_planes(&a, OUTPUTS, f->plan.count * f->lines, 0);
    return a.used * sizeof(word);
}

static void aim(feeder *f, ptrdiff_t bundle) {
    if (bundle != f->aimed)
        aim_at_bundle(&f->piece, &f->plan, f->aimed = bundle);
}

/* How many bytes into a row of all the lines a bundle's first line lies. */
static ptrdiff_t place_of_bundle(const feeder *f, ptrdiff_t bundle) {
    const space *across = &f->plan.job->set.across;
    ptrdiff_t size = across->dims[across->rank - 1].size, width = f->plan.width;
    if (!bundle)
        return 0;
    ptrdiff_t per_row = divide_up(size, width);
    return space_locate(across, bundle / per_row * size + bundle % per_row * width, SLOT_STATE);
}

/* Copies the planes of the bundle that is aimed at, to or from those of a track's lines. */
static void move_bundle(feeder *f, planes whole, int parts, ptrdiff_t count, bool outward) {
    const space *across = &f->plan.job->set.across;
    ptrdiff_t lines = f->piece.lines, place = f->lines == 1 ? 0 : place_of_bundle(f, f->aimed);
    pace here = {lines * sizeof(word), sizeof(word)};
    pace there = {f->lines * sizeof(word), across->dims[across->rank - 1].stride[SLOT_STATE]};
    for (int k = 0; k < parts; k++) {
        char *own = (char *)plane(f->bundle, k), *other = (char *)plane(whole, k) + place;
        if (outward)
            move()->copy(own, here, other, there, count, lines, sizeof(word));
        else
            move()->copy(other, there, own, here, count, lines, sizeof(word));
    }
}

/* Takes a block through a track. Returns whether there was memory. */
static bool take_block(feeder *f, staged_track *s, ptrdiff_t first, ptrdiff_t count, bool shows) {
    const window_shape *shape = &f->shape;
    char resets[LONGEST_BLOCK];
    bool has_resets = is_segmented(f->plan.job), shows_first = shape->exclusive && !shape->by_time;
    if (has_resets)
        read_piece_resets(&f->io, &f->piece, first, count, resets);
    take_faults();
    for (ptrdiff_t at = 0, lines = f->lines; at < count; at++) {
        planes outputs = planes_at(f->outputs, at * lines);
        int faults = 0;
        if (has_resets && resets[at])
            restart_track(s, 0);
        if (shows && shows_first)
            faults = show_window(&s->next, &s->home->memo, shape, 0, outputs);
        ptrdiff_t position = job_position(&f->piece, first + at);
        word *row =
            extend_track(s, shape, shape->by_time ? finite_ordinal_at(&shape->ruler, position) : 0);
        if (!row)
            return false;
        for (int k = 0; k < shape->kernels->inputs; k++)
            if (lines == 1)
                row[k] = plane(f->inputs, k)[at];
            else
                memcpy(row + k * lines, plane(f->inputs, k) + at * lines, lines * sizeof(word));
        if (shows && !shows_first)
            faults = show_window(&s->next, &s->home->memo, shape, s->next.latest, outputs);
        if (faults == OUT_OF_MEMORY)
            return false;
        f->io.faults |= faults;
    }
    return true;
}

/* Takes the positions [first, end) of the grouping's order. With `shows`, it writes their results.
 */
static bool take_rows(feeder *f, staged_track *s, ptrdiff_t first, ptrdiff_t end, bool shows) {
    f->taken += end - first;
    for (ptrdiff_t count; (count = smaller(f->plan.count, end - first)) > 0; first += count) {
        for (ptrdiff_t bundle = f->first_bundle; bundle < f->end_bundle; bundle++) {
            aim(f, bundle);
            read_piece(&f->io, &f->piece, first, count, f->bundle);
            move_bundle(f, f->inputs, f->plan.kernels->inputs, count, false);
        }
        if (!take_block(f, s, first, count, shows))
            return false;
        for (ptrdiff_t bundle = f->first_bundle; shows && bundle < f->end_bundle; bundle++) {
            aim(f, bundle);
            move_bundle(f, f->outputs, 1 + needs_lacks(f->plan.job), count, true);
            write_piece(&f->io, &f->piece, first, count, f->bundle);
        }
    }
    return true;
}

INLINE ptrdiff_t group_begin(const grouping *g, ptrdiff_t group) {
    return group ? g->ends[group - 1] : 0;
}

static bool take_every_row(feeder *f) {
    const scan_job *job = f->plan.job;
    const grouping *g = &f->grouping;
    bool is_split = job->tracks_per_group > 1;
    for (ptrdiff_t k = 0; k < job->tracks_per_group; k++) {
        staged_track *s = job->tracks + place_of_bundle(f, k) / sizeof(word);
        f->first_bundle = k, f->end_bundle = is_split ? k + 1 : f->plan.bundles;
        for (ptrdiff_t group = 0; group < g->groups; group++, s += job->tracks_per_group)
            if (!take_rows(f, s, group_begin(g, group), g->ends[group], true))
                return false;
    }
    return true;
}

static bool suits_bulk(const feeder *f) {
    const scan_job *job = f->plan.job;
    if (job->tracks_per_group > 1 || count_elements(&job->set) < FEWEST_IN_BULK)
        return false;
    ptrdiff_t held = 0;
    for (ptrdiff_t group = 0; group < f->grouping.groups; group++)
        held += 1 + job->tracks[group].next.end - job->tracks[group].next.first;
    return f->plan.length >= BULK_RATIO * held;
}

/* How many more elements a track's pane takes, by count. */
static ptrdiff_t rest_of_pane(const feeder *f, const track *t) {
    return f->shape.by_time || t->end == t->cut ? 0 : f->shape.size - (t->end - t->cut);
}

/* The engine's panes count from the start of a run. So where a group goes on in the middle of a
 * pane, the rest of that pane becomes a run of its own. */
static bool align_runs(feeder *f, run_list *aligned) {
    const grouping *g = &f->grouping;
    run_list runs = {0};
    bool fits = find_runs_of(&f->io, &f->piece, g, &runs);
    aligned->room = runs.count + g->groups;
    fits = fits && (aligned->ends = malloc(aligned->room * sizeof *aligned->ends));
    for (ptrdiff_t group = 0, run = 0; fits && group < g->groups; group++) {
        ptrdiff_t begin = group_begin(g, group);
        ptrdiff_t rest = rest_of_pane(f, &f->plan.job->tracks[group].next);
        char is_reset = false;
        if (begin < g->ends[group] && rest && rest < runs.ends[run] - begin) {
            if (is_segmented(f->plan.job))
                read_piece_resets(&f->io, &f->piece, begin, 1, &is_reset);
            if (!is_reset)
                aligned->ends[aligned->count++] = begin + rest;
        }
        while (run < runs.count && runs.ends[run] <= g->ends[group])
            aligned->ends[aligned->count++] = runs.ends[run++];
    }
    free_runs(&runs);
    return fits;
}

/* Where the engine's results begin to be right for a group. */
static ptrdiff_t end_of_head(const feeder *f, const track *t, ptrdiff_t at, ptrdiff_t end) {
    const ruler *r = &f->shape.ruler;
    if (t->first == t->end)
        return at;
    if (!f->shape.by_time)
        return at + smaller(end - at, rest_of_pane(f, t) + smaller(end - at, f->shape.size));
    while (at < end &&
           earliest_with(r, finite_ordinal_at(r, job_position(&f->piece, at))) <= t->latest)
        at++;
    return at;
}

static bool take_ends(feeder *f, const run_list *runs, ptrdiff_t group) {
    staged_track *s = &f->plan.job->tracks[group];
    ptrdiff_t begin = group_begin(&f->grouping, group), end = f->grouping.ends[group];
    if (begin == end)
        return true;
    piece last = f->piece;
    aim_at_run(&last, runs, run_at(runs, end - 1));
    ptrdiff_t skipped = f->shape.by_time ? start_of_window(&f->shape.ruler, &last, last.length - 1)
                                         : larger(0, last.length - f->shape.size);
    ptrdiff_t head = end_of_head(f, &s->next, begin, end), tail = last.begin + skipped;
    if (!take_rows(f, s, begin, head, true))
        return false;
    if (head < tail)
        restart_track(s, f->shape.by_time ? 0 : skipped % f->shape.size);
    return take_rows(f, s, larger(head, tail), end, false);
}

static bool take_in_bulk(feeder *f) {
    run_list runs = {0};
    f->first_bundle = 0, f->end_bundle = f->plan.bundles;
    int faults =
        align_runs(f, &runs) ? slide_over_runs(f->plan.job, &f->grouping, &runs) : OUT_OF_MEMORY;
    bool fits = faults != OUT_OF_MEMORY;
    for (ptrdiff_t group = 0; fits && !faults && group < f->grouping.groups; group++)
        fits = take_ends(f, &runs, group);
    free_runs(&runs);
    /* The engine's fault may come from a head, whose windows it has seen only in part. */
    return fits && (!faults || take_every_row(f));
}

static unsigned feed_task(void *argument, char *scratch) {
    feeder *f = argument;
    lay_out(f, (word *)scratch);
    f->piece = (piece){.order = f->grouping.order, .length = f->plan.length, .end = f->plan.length};
    f->aimed = -1, f->taken = 0;
    aim(f, 0);
    bool fits = suits_bulk(f) ? take_in_bulk(f) : take_every_row(f);
    if (f->plan.job->report)
        REPORT(f->plan.job->report, *f, taken);
    return fits ? f->io.faults : (unsigned)OUT_OF_MEMORY;
}

static int run_live(const scan_job *job) {
    int refusal = check_times(job);
    if (refusal)
        return refusal;
    feeder f;
    const space *across = &job->set.across;
    f.lines = job->tracks_per_group > 1 ? 1 : space_size(across);
    ptrdiff_t width = smaller(smaller(f.lines, across->dims[across->rank - 1].size), MAX_LINES);
    ptrdiff_t length = space_size(&job->set.along);
    f.plan = (window_plan){
        .job = job,
        .kernels = (const window_kernels *)job->kernels,
        .length = length,
        .bundling = {.dimension = across->rank - 1, .lines = width},
        .width = width,
        .count = smaller(smaller(length, LONGEST_BLOCK), divide_up(BLOCK_ELEMENTS, f.lines))};
    f.plan.bundles = count_bundles(&job->set, &f.plan.bundling);
    f.shape = window_shape_of(job, job->by_time ? timeline_of(job) : (timeline){0});
    int faults = sort_by_group(&f.plan, &f.grouping) ? run_team(1, feed_task, &f, lay_out(&f, NULL))
                                                     : OUT_OF_MEMORY;
    free_grouping(&f.grouping);
    return faults;
}

const scan_engine live_engine = {"live", run_live, .keeps_resets = false};
