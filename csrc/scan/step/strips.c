#include "scan/step/strips.h"

#include <string.h>

#include "scan/step/block.h"

enum { FIRST_CHECKPOINT = 64 };

/* Checkpoints grow sparser along a strip, but a rerun never goes more than a quarter further than
 * it must. */
static ptrdiff_t next_checkpoint(ptrdiff_t at, ptrdiff_t length) {
    return smaller(at + larger(FIRST_CHECKPOINT, at / 4 & -FIRST_CHECKPOINT), length);
}

/* An odd multiple of 16, so that the strips lie in different sets of the cache. */
static ptrdiff_t strip_length(const step_plan *plan, ptrdiff_t positions) {
    return larger(0, ((positions / plan->strips - 16) & -32) + 16);
}

void strips_init(strips *s, const step_plan *plan, arena *a) {
    int checkpoints = 0;
    for (ptrdiff_t at = 0, most = plan->tile / plan->strips; at < most;
         at = next_checkpoint(at, most))
        checkpoints++;
    s->checkpoints = take_planes(a, checkpoints * plan->traits->words, plan->strips, 0);
    step_worker_init(&s->lanes, plan, &(bundling){true, .lines = plan->strips},
                     STEP_BLOCK / plan->strips, a);
}

static bool has_state(const worker *line, planes state) {
    for (int k = 0; k < line->plan->traits->words; k++)
        if (bits_of(*plane(line->states, k)) != bits_of(*plane(state, k)))
            return false;
    return !line->troubled;
}

static void copy_state(worker *to, int to_lane, const worker *from, int from_lane) {
    for (int k = 0; k < to->plan->traits->words; k++)
        plane(to->states, k)[to_lane] = plane(from->states, k)[from_lane];
}

bool probe_line(strips *s, worker *line, ptrdiff_t *first, ptrdiff_t end) {
    ptrdiff_t patience = strip_length(line->plan, end - *first);
    /* The probe speculates from a state that is a little out of date, and waits for it to meet the
     * true one. */
    worker *stale = &s->lanes;
    view_strips(stale, line, 1, patience);
    copy_state(stale, 0, line, 0);
    step_range(line, *first, *first + FIRST_CHECKPOINT);
    ptrdiff_t start = *first += FIRST_CHECKPOINT;
    for (ptrdiff_t at = 0; at < patience / 8;) {
        at = next_checkpoint(at, patience);
        bool is_sound = speculate_range(stale, *first, start + at);
        step_range(line, *first, start + at);
        *first = start + at;
        if (!is_sound || has_state(line, stale->states))
            return is_sound;
    }
    return false;
}

static void cut_strips(strips *s, const worker *line, ptrdiff_t first, ptrdiff_t end) {
    s->first = first;
    s->length = strip_length(line->plan, end - first);
    view_strips(&s->lanes, line, line->plan->strips, s->length);
}

void speculate_strips(strips *s, const worker *line, ptrdiff_t first, ptrdiff_t end) {
    worker *lanes = &s->lanes;
    cut_strips(s, line, first, end);
    for (int strip = 0; strip < line->plan->strips; strip++)
        copy_state(lanes, strip, line, 0);
    planes saved = s->checkpoints;
    for (ptrdiff_t at = 0, next; at < s->length; at = next) {
        next = next_checkpoint(at, s->length);
        if (!speculate_range(lanes, first + at, first + next))
            s->length = 0;
        for (int k = 0; k < line->plan->traits->words; k++, saved = planes_from(saved, 1))
            memcpy(saved.data, plane(lanes->states, k), line->plan->strips * sizeof(word));
    }
}

ptrdiff_t rerun_strips(strips *s, worker *line) {
    int words = line->plan->traits->words;
    ptrdiff_t stood = 0;
    for (int strip = 0; strip < line->plan->strips; strip++) {
        ptrdiff_t first = s->first + strip * s->length, at = 0;
        planes speculated = planes_at(s->checkpoints, strip);
        for (int k = 0; k < words; k++)
            plane(s->lanes.spare, k)[strip] = *plane(line->states, k);
        for (bool has_met = false; at < s->length && !has_met;) {
            ptrdiff_t next = next_checkpoint(at, s->length);
            step_range(line, first + at, first + next);
            has_met = has_state(line, speculated);
            speculated = planes_from(speculated, words);
            at = next;
        }
        stood += s->length - at;
        if (at < s->length)
            copy_state(line, 0, &s->lanes, strip);
        for (int k = 0; k < words; k++)
            plane(s->lanes.states, k)[strip] = plane(s->lanes.spare, k)[strip];
    }
    return stood;
}

void skim_strips(strips *s, worker *line, ptrdiff_t first, ptrdiff_t end) {
    cut_strips(s, line, first, line->troubled ? first : end);
    for (int strip = 0; s->length && strip < line->plan->strips; strip++, first += s->length) {
        copy_state(&s->lanes, strip, line, 0);
        if (!skim_range(line, first, first + s->length)) {
            copy_state(line, 0, &s->lanes, 0);
            s->length = 0;
        }
    }
}

void finish_strips(strips *s, worker *line) {
    s->lanes.faults = 0;
    step_range(&s->lanes, s->first, s->first + s->length);
    line->faults |= s->lanes.faults;
    line->usage.skimmed += line->plan->strips * s->length;
}
