/* What an operation writes to run as a plain loop: a step, and the result of a state. */
#pragma once

#include "base/control.h"
#include "base/vector.h"
#include "scan/step/kernels.h"

/* A file that needs more of any of these says so first. The others compile sooner without. */
#ifndef STATE_WORDS
#define STATE_WORDS 6
#endif
#ifndef STEP_INPUTS
#define STEP_INPUTS 3
#endif
#ifndef STEP_OUTPUTS
#define STEP_OUTPUTS 2
#endif
_Static_assert(STATE_WORDS <= MAX_WORDS, "a state is too large");

/* In each lane, the state of one line. */
typedef struct {
    vec word[STATE_WORDS];
} state;

/* A part for each output, or the two parts of one complex result. */
typedef struct {
    vec part[STEP_OUTPUTS];
} value;

/* A step sees the first six of the job's parameters. */
enum { STEP_PARAMETERS = 6 };

typedef struct {
    struct {
        vec part[2]; /* a real input has only the first */
    } input[STEP_INPUTS];
    vec parameter[STEP_PARAMETERS];
    mask missing;
    mask skips_nans; /* the same in every lane */
    vec index;       /* an integer; only for groups */

    /* These are the job's. */
    void *context;
    word duration, missing_result;
    uint16_t given_inputs;
    bool times_are_real, reverse;
    bool is_nullable; /* missing results get flags */

    bool one_line; /* a constant: only the first lane counts */
    bool may_miss; /* a constant, so that the helpers below vanish where nothing is missing */
    bool is_known_missing; /* a constant */
    bool is_steady;        /* a constant; see step_rule */
} element;

typedef struct {
    step_traits traits;
    /* It takes missing elements too, whose inputs may hold anything. */
    state (*step)(state h, element e);
    value (*result)(state h, const vec parameter[]);
    /* Optional: where a state has too few values. The engine makes those results missing. */
    mask (*lacks)(state h, const vec parameter[]);
    /* Optional: where a state has no result that fits, so that showing it is a fault. */
    mask (*is_out_of_range)(state h);
    /* For a statistic that takes `nan`: where a NaN has come in, if NaNs propagate. */
    mask (*has_taken_nan)(state h);
    /* Optional: a shortcut with the same bits, for the states that a long line is mostly in. From a
     * state that is not early, and until an element `ends` it, the step is told that it
     * `is_steady`. Such a step must give a state that is not early either, and has this `result`.
     */
    struct {
        mask (*is_early)(state h, const vec parameter[]);
        mask (*ends)(state h, element e);
        value (*result)(state h, const vec parameter[]);
    } steady;
} step_rule;

INLINE vec if_missing(element e, vec yes, vec no) {
    return e.is_known_missing ? yes : e.may_miss ? choose(e.missing, yes, no) : no;
}

INLINE bool in_any_line(element e, mask m) { return e.one_line ? m[0] : any(m); }

INLINE vec zero_if_missing(element e, vec v) { return e.may_miss ? zero_where(e.missing, v) : v; }

/* Whether an input is a setting that the call gave, and not the stand-in for None. */
INLINE mask is_given(element e, int input) {
    return (mask){0} - (int64_t)(e.given_inputs >> input & 1);
}

/* The result of a state that is nothing else. */
INLINE value first_word(state h, UNUSED const vec parameter[]) { return (value){{h.word[0]}}; }
