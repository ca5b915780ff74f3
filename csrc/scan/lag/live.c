#include "scan/lag/live.h"

#include <string.h>

#include "parallel/parallel.h"
#include "scan/lag/lag.h"
#include "scan/lag/pairs.h"
#include "scan/segments.h"

enum { BLOCK_ELEMENTS = 256 };
/* The lag engine pays from so many elements, and so many times what a track holds. */
enum { FEWEST_IN_BULK = 64, BULK_RATIO = 3 };

typedef struct {
    const scan_job *job;
    window_shape shape;
    ptrdiff_t lines, count; /* in all, and positions in a block */
    /* The chunk as one line: position after position, and the lines in a track's order. */
    space rows;
    view views[SLOT_X + 1];
    pair_buffers io;
    ptrdiff_t first, end; /* the positions to take */
    bool shows;
    ptrdiff_t taken;
} feeder;

INLINE void store_row(word *row, ptrdiff_t lines, const char *items, const char *masked, int size) {
    for (ptrdiff_t line = 0; line < lines; line++) {
        word parts[2] = {0};
        memcpy(parts, items + line * size, size);
        for (int k = 0; k < item_planes(size); k++)
            row[k * lines + line] = parts[k];
        row[item_planes(size) * lines + line] = masked && masked[line] ? NAN : 0;
    }
}

INLINE void load_row(const word *row, ptrdiff_t lines, char *items, char *masked, int size) {
    for (ptrdiff_t line = 0; line < lines; line++) {
        word parts[] = {row[line], row[lines + line]};
        memcpy(items + line * size, parts, size);
        masked[line] = isnan(row[item_planes(size) * lines + line]) != 0;
    }
}

/* Puts the partners of a track's latest elements at a place in the block. */
INLINE void recall(pair_buffers *io, const track *t, ptrdiff_t periods, ptrdiff_t place, int size) {
    ptrdiff_t lines = t->ring.lines;
    load_row(ring_row(&t->ring, t->first), lines, io->partners + place * size,
             io->masked_partners + place, size);
    bool is_vacant = t->end - t->first <= periods;
    for (ptrdiff_t line = 0; line < lines; line++)
        io->vacant[place + line] = is_vacant;
}

INLINE pairs recalled(const pair_buffers *io, const char *elements, const char *masked) {
    return (pairs){elements, io->partners, masked, io->masked_partners, io->vacant};
}

/* Returns whether there was memory. */
INLINE bool take_block(feeder *f, ptrdiff_t first, ptrdiff_t count, pairs p, int size) {
    const scan_job *job = f->job;
    ptrdiff_t parts = job->tracks_per_group, width = f->lines / parts;
    group_places groups = job->codes ? places_from(job, first, parts) : (group_places){0};
    bool has_resets = is_segmented(job);
    for (ptrdiff_t at = 0, place = 0; at < count; at++) {
        staged_track *s = job->tracks + (job->codes ? place_at(&groups, at) : 0);
        for (staged_track *end = s + parts; s < end; s++, place += width) {
            if (has_resets && f->io.resets[place])
                restart_track(s, 0);
            word *row = extend_track(s, &f->shape, 0);
            if (!row)
                return false;
            store_row(row, width, p.elements + place * size, p.masked ? p.masked + place : NULL,
                      size);
            recall(&f->io, &s->next, f->shape.size - 1, place, size);
        }
    }
    return true;
}

static size_t lay_out(feeder *f, char *scratch) {
    arena a = {(word *)scratch, 0};
    pair_buffers_init(&f->io, f->job, f->count * f->lines, &a);
    return a.used * sizeof(word);
}

static unsigned feed_task(void *argument, char *scratch) {
    feeder *f = argument;
    pair_buffers *io = &f->io;
    unsigned faults = 0;
    lay_out(f, scratch);
    for (ptrdiff_t first = f->first, count; first < f->end; first += count) {
        count = smaller(f->count, f->end - first);
        slice s = {first * f->lines, count * f->lines, 1, true};
        pairs p = recalled(io, items_of(&f->views[SLOT_X], &s, io->elements), NULL);
        if (has_array(f->job, SLOT_MASK))
            p.masked = items_of(&f->views[SLOT_MASK], &s, io->masked);
        if (is_segmented(f->job))
            read_resets(f->job, f->views, &s, io->resets, io->spare, io->staging);
        if (!(io->size == sizeof(word) ? take_block(f, first, count, p, sizeof(word))
                                       : take_block(f, first, count, p, io->size)))
            return (unsigned)OUT_OF_MEMORY;
        faults |= f->shows ? write_pairs(io, p, f->views, &s) : 0;
    }
    return faults;
}

/* Takes some positions through the tracks. With `shows`, it writes their results. */
static int feed(feeder *f, ptrdiff_t first, ptrdiff_t end, bool shows) {
    f->first = first, f->end = end, f->shows = shows;
    f->taken += end - first;
    return run_team(1, feed_task, f, lay_out(f, NULL));
}

static void view_rows(feeder *f, dimension *room) {
    const line_set *set = &f->job->set;
    f->rows = (space){1, slots_of(set), room};
    room[0] = set->along.dims[0];
    for (int next = 0; next < set->across.rank; next++) {
        const dimension *moving = &set->across.dims[next];
        int d = f->rows.rank++;
        for (; d > 1 && room[d - 1].stride[SLOT_STATE] < moving->stride[SLOT_STATE]; d--)
            room[d] = room[d - 1];
        room[d] = *moving;
    }
    room[0].stride[SLOT_STATE] = f->lines * sizeof(word);
    space_merge(&f->rows);
    for (int k = 0; k <= SLOT_X; k++)
        f->views[k] = (view){set->arrays[k], &f->rows, k, 0};
}

/* Only the first rows have partners in the tracks, and only the last stay there. */
static int take_in_bulk(feeder *f, ptrdiff_t length) {
    const scan_job *job = f->job;
    ptrdiff_t periods = f->shape.size - 1;
    int faults = feed(f, 0, periods, true) | run_lags_from(job, periods);
    for (ptrdiff_t k = 0; k < job->tracks_per_group; k++)
        restart_track(&job->tracks[k], 0);
    return faults | feed(f, length - f->shape.size, length, false);
}

static int run_live(const scan_job *job) {
    feeder f;
    ptrdiff_t length = space_size(&job->set.along);
    int planes = item_planes(size_of(job->set.arrays[SLOT_X].stored)) + 1;
    f.job = job, f.lines = space_size(&job->set.across), f.taken = 0;
    f.shape = (window_shape){.inputs = planes, .size = periods_of(job->parameters) + 1};
    f.count = smaller(length, divide_up(BLOCK_ELEMENTS, f.lines));
    dimension room[1 + job->set.across.rank];
    view_rows(&f, room);
    bool suits_bulk =
        !job->codes && length * f.lines >= FEWEST_IN_BULK && length / BULK_RATIO >= f.shape.size;
    int faults = suits_bulk ? take_in_bulk(&f, length) : feed(&f, 0, length, true);
    if (job->report)
        REPORT(job->report, f, taken);
    return faults;
}

const scan_engine live_lag_engine = {"live lag", run_live, .keeps_resets = false};

typedef struct {
    const scan_job *job;
    const track *track;
    planes outputs;
} showing;

static unsigned show_task(void *argument, char *scratch) {
    const showing *s = argument;
    const track *t = s->track;
    ptrdiff_t lines = t->ring.lines;
    pair_buffers io;
    pair_buffers_init(&io, s->job, lines, &(arena){(word *)scratch, 0});
    load_row(ring_row(&t->ring, t->end - 1), lines, io.elements, io.masked, io.size);
    recall(&io, t, periods_of(s->job->parameters), 0, io.size);
    show_pairs(&io, recalled(&io, io.elements, io.masked), lines);
    for (int part = 0; part < parts_of(s->job->type); part++)
        memcpy(plane(s->outputs, part), plane(io.values, part), lines * sizeof(word));
    return 0;
}

bool show_lag(const scan_job *job, const track *t, planes outputs) {
    pair_buffers io;
    arena sizing = {NULL, 0};
    pair_buffers_init(&io, job, t->ring.lines, &sizing);
    return !run_team(1, show_task, &(showing){job, t, outputs}, sizing.used * sizeof(word));
}
