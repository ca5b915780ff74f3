/* What an operation writes to run as a plain loop: a step, and the result of a state. */
#pragma once

#include "base/control.h"
#include "base/vector.h"
#include "scan/step/kernels.h"

/* A file whose states are larger says so first. The others compile sooner without that room. */
#ifndef STATE_WORDS
#define STATE_WORDS 6
#endif
_Static_assert(STATE_WORDS <= MAX_WORDS, "a state is too large");

/* In each lane, the state of one line. */
typedef struct {
    vec word[STATE_WORDS];
} state;

/* A real value has only the first part. */
typedef struct {
    vec part[2];
} value;

/* Of the job's, a step sees only the first. */
enum { MAX_PARAMETERS = 6 };

typedef struct {
    value input[MAX_INPUTS];
    vec parameter[MAX_PARAMETERS];
    mask missing;
    mask skips_nans; /* the same in every lane */
    vec index;       /* an integer; only for groups */
    bool one_line;   /* a constant: only the first lane counts */
    bool may_miss;   /* a constant, so that the helpers below vanish where nothing is missing */
} element;

typedef struct {
    step_traits traits;
    /* It takes missing elements too, whose inputs may hold anything. */
    state (*step)(state h, element e);
    value (*result)(state h, const vec parameter[]);
    /* Optional: where a state has too few values for a result. */
    mask (*lacks)(state h, const vec parameter[]);
    /* Optional: where a state has no result that fits, so that showing it is a fault. */
    mask (*is_out_of_range)(state h);
} step_rule;

INLINE vec if_missing(element e, vec yes, vec no) {
    return e.may_miss ? choose(e.missing, yes, no) : no;
}

INLINE bool in_any_line(element e, mask m) { return e.one_line ? m[0] : any(m); }

INLINE vec zero_if_missing(element e, vec v) { return e.may_miss ? zero_where(e.missing, v) : v; }

/* Whether an input is a setting that the call gave, and not the stand-in for None. */
INLINE mask is_given(element e, int input) { return above(e.parameter[input - 1], splat(0)); }

/* The result of a state that is nothing else. */
INLINE value first_word(state h, UNUSED const vec parameter[]) { return (value){{h.word[0]}}; }
