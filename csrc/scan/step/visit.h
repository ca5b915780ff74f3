/* One position: reads its element, takes the step, and writes the result. All of it is inlined with
 * a constant variant, so unused words cost nothing. */
#pragma once

#include "base/floats.h"
#include "base/integer.h"
#include "scan/step/rule.h"

typedef struct {
    const step_rule *rule;
    int8_t words, inputs, outputs, parts;
    int8_t flags;
    bool reads_floats;
    bool one_line; /* only the first lane counts */
    bool skims;
    bool is_grouped;
} variant;

INLINE vec read_item(variant v, source from, bool is_float, ptrdiff_t at, ptrdiff_t line) {
    const char *stretch = from.data + at * from.stride;
    if (!v.one_line)
        return is_float ? load_floats(stretch + line * sizeof(float))
                        : load_bytes(stretch + line * sizeof(word));
    return is_float ? load_first_float(stretch) : load_first_word(stretch);
}

INLINE void write_item(variant v, source to, bool is_float, ptrdiff_t at, ptrdiff_t line, vec y) {
    char *stretch = (char *)to.data + at * to.stride;
    if (!is_float)
        memcpy(stretch + line * sizeof(word), &y, v.one_line ? sizeof(word) : sizeof y);
    else if (v.one_line)
        memcpy(stretch, &(float){y[0]}, sizeof(float));
    else
        store_floats(stretch + line * sizeof(float), y);
}

INLINE mask read_flags(variant v, const char *flags) {
    return (v.one_line ? (ivec){-(uint8_t)*flags} : -load_integers(flags, 1, false)) >> 63;
}

INLINE void write_flags(variant v, char *flags, mask m, ptrdiff_t most) {
    int64_t lanes[LANES];
    memcpy(lanes, &m, sizeof m);
    for (int lane = 0; lane < (v.one_line ? 1 : smaller(LANES, most)); lane++)
        flags[lane] = lanes[lane] & 1;
}

INLINE ptrdiff_t flag_place(const step_block *b, ptrdiff_t at, ptrdiff_t line) {
    return b->first_flag + at * b->flag_pitch + line;
}

INLINE state load_state(variant v, planes from, ptrdiff_t line) {
    state h = {0};
    UNROLLED (w, v.words) {
        h.word[w] = v.one_line ? (vec){plane(from, w)[line]} : load(plane(from, w) + line);
    }
    return h;
}

/* One line of a group stores a single word, since the next word of the plane is another group's. */
INLINE void store_word(variant v, word *to, vec w) {
    if (v.one_line && v.is_grouped)
        *to = w[0];
    else
        store(to, w);
}

INLINE void store_state(variant v, planes to, ptrdiff_t line, state h) {
    UNROLLED (w, v.words) {
        store_word(v, plane(to, w) + line, h.word[w]);
    }
}

/* The part of an element that is the same at every position. */
INLINE element with_parameters(const scan_job *job) {
    element e = {.context = job->context,
                 .duration = job->times.duration,
                 .missing_result = missing_result(job),
                 .given_inputs = job->given_inputs,
                 .times_are_real = job->times.are_real,
                 .reverse = job->reverse};
    UNROLLED (k, STEP_PARAMETERS) {
        e.parameter[k] = splat(job->parameters[k]);
    }
    return e;
}

INLINE element read_element(variant v, const step_block *b, element e, ptrdiff_t at,
                            ptrdiff_t line) {
    const step_traits *t = &v.rule->traits;
    mask nan = {0};
    UNROLLED (p, v.parts) {
        UNROLLED (k, v.inputs) {
            bool is_float = k ? b->inputs[k].holds_floats : v.reads_floats;
            vec x = e.input[k].part[p] = read_item(v, b->inputs[k].parts[p], is_float, at, line);
            if (k < t->op->data)
                nan |= t->is_datetime ? is_nat(x) : is_nan(x);
        }
    }
    e.one_line = v.one_line;
    e.may_miss = v.flags != FLAGS_NONE;
    e.is_nullable = v.flags == FLAGS_IN_BYTES && b->missing;
    e.skips_nans = (mask){0} - (int64_t)(v.flags == FLAGS_IN_NANS ||
                                         (v.flags == FLAGS_IN_BYTES && b->skips_nans));
    if (v.flags == FLAGS_IN_NANS)
        e.missing = nan;
    if (v.flags == FLAGS_IN_BYTES)
        e.missing =
            (nan & -(int64_t)b->finds_nans) | read_flags(v, b->gaps + flag_place(b, at, line));
    if (t->op->results[0] == RESULT_INDEX)
        e.index = splat(word_of(b->first_index + at * b->groups.step));
    return e;
}

/* NaN if any of the words is, and else infinite if any is. */
INLINE vec rough_size(const vec words[], int count) {
    vec size = {0};
    UNROLLED (w, count) {
        size += magnitude(words[w]) / 32;
    }
    return size;
}

INLINE int held_word(variant v) { return v.words - 3; }

/* Reads a step's faults from its values, since the CPU's flags also cover lanes and intermediates
 * that nobody sees. A fault counts only once a result shows it. An exclusive scan shows a state one
 * step late or never, and a state that lacks values is not shown, so their faults wait in a plane
 * after the state's words. */
INLINE ivec check_step(variant v, const step_block *b, ptrdiff_t at, ptrdiff_t line, state before,
                       element e, state after, mask reset) {
    int words = v.words - v.rule->traits.by_time;
    if (v.rule->traits.holds_result)
        before.word[held_word(v)] = after.word[held_word(v)] = splat(0);
    vec given = rough_size(before.word, words), taken = rough_size(after.word, words);
    /* A setting may well be infinite, as a bound is. */
    UNROLLED (k, operands_of(v.rule->traits.op)) {
        given += rough_size(e.input[k].part, v.parts);
    }
    ivec faults = (is_finite(given) & ~is_finite(taken) & FAULT_OVERFLOW) |
                  (~is_nan(given) & is_nan(taken) & FAULT_INVALID);
    faults &= v.rule->traits.faults;
    if (b->exclusive || v.rule->lacks) {
        word *waiting =
            plane(b->after, v.words) + (v.is_grouped ? place_at(&b->groups, at) : 0) + line;
        ivec late = faults & -(int64_t)b->exclusive,
             due = ((ivec)load(waiting) & ~reset) | (faults ^ late);
        mask hidden =
            v.rule->lacks ? v.rule->lacks(b->exclusive ? before : after, e.parameter) : (mask){0};
        store_word(v, waiting, (vec)(late | (due & hidden)));
        faults = due & ~hidden;
    }
    return faults & first_lanes(b->lines - line);
}

INLINE mask kept_gaps(const step_block *b, element e) {
    return e.missing & -(int64_t)b->keeps_nans;
}

/* Under nan="keep", a missing element shows in its own place. */
INLINE vec with_gaps(variant v, const step_block *b, element e, int output, vec y) {
    const op_traits *op = v.rule->traits.op;
    if (!e.may_miss || always_skips(op) || op->results[output] == RESULT_INTEGER)
        return y;
    if (op->results[output] == RESULT_INDEX)
        return choose(kept_gaps(b, e), e.index, y);
    if (v.rule->traits.is_datetime)
        return choose(kept_gaps(b, e), splat(word_of(NAT)), y);
    return (vec)((mask)y | (e.missing & (b->keeps_nans ? bits_of(NAN) : 0)));
}

/* A state's results, which are missing where it has too few values. An element that cannot be
 * filled stays as it is, with its bits. */
INLINE value result_of(variant v, state h, element e) {
    value y = v.rule->result(h, e.parameter);
    if (!v.rule->lacks)
        return y;
    mask lacks = v.rule->lacks(h, e.parameter);
    const op_traits *op = v.rule->traits.op;
    UNROLLED (k, v.outputs) {
        UNROLLED (p, v.parts) {
            vec missing = op->results[k] == RESULT_FILLED
                              ? e.input[0].part[p]
                              : splat(gives_int64(op, k) ? 0 : e.missing_result);
            y.part[k + p] = choose(lacks, missing, y.part[k + p]);
        }
    }
    return y;
}

INLINE element as_missing(element e) {
    e.missing = ~(mask){0};
    return e;
}

INLINE mask has_same_time(variant v, state before, element e) {
    vec then = before.word[v.words - 1], now = e.input[v.inputs - 1].part[0];
    return e.times_are_real ? equal(then, now) : (ivec)then == (ivec)now;
}

/* Where the result `y` of a state is missing. */
INLINE mask missing_results(variant v, const step_block *b, state shown, element e, vec y) {
    const step_rule *rule = v.rule;
    mask undefined = rule->traits.is_statistic ? is_nan(y) : (mask){0};
    if (rule->has_taken_nan)
        undefined &= ~((rule->has_taken_nan(shown) & ~e.skips_nans) | kept_gaps(b, e));
    return rule->lacks(shown, e.parameter) | undefined;
}

/* Takes one position of a vector of lines. */
INLINE state visit(variant v, const step_block *b, state h, element parameters, ptrdiff_t at,
                   ptrdiff_t line, ivec *faults) {
    const step_rule *rule = v.rule;
    bool has_bytes = v.flags == FLAGS_IN_BYTES;
    element e = read_element(v, b, parameters, at, line);
    mask reset = {0};
    if (has_bytes) {
        reset = read_flags(v, b->resets + flag_place(b, at, line));
        UNROLLED (w, v.words) {
            h.word[w] = choose(reset, splat(blank_word(&rule->traits, w, b->identity)), h.word[w]);
        }
    }
    state next = rule->step(h, e);
    if (v.skims)
        return next;
    if (has_bytes && !v.reads_floats && rule->traits.faults && b->checks_faults)
        *faults |= check_step(v, b, at, line, h, e, next, reset);

    state shown = b->exclusive ? h : next;
    if (rule->traits.ages && rule->traits.holds_result)
        shown = rule->step(h, as_missing(e));
    value y = rule->traits.shows_lacks ? rule->result(shown, e.parameter) : result_of(v, shown, e);
    if (rule->traits.holds_result)
        y.part[0] = next.word[held_word(v)] =
            choose(has_same_time(v, h, e), h.word[held_word(v)], y.part[0]);
    if (rule->is_out_of_range) {
        mask masked = has_bytes ? read_flags(v, b->gaps + flag_place(b, at, line)) : (mask){0};
        *faults |= rule->is_out_of_range(shown) & ~(masked | kept_gaps(b, e)) &
                   first_lanes(b->lines - line) & FAULT_OUT_OF_RANGE;
    }
    UNROLLED (k, v.outputs) {
        bool is_float = v.reads_floats && !gives_int64(rule->traits.op, k);
        UNROLLED (p, result_parts(&rule->traits))
            write_item(v, b->results[k].parts[p], is_float, at, line,
                       with_gaps(v, b, e, k, y.part[k + p]));
    }
    if (has_bytes && rule->lacks && b->missing)
        write_flags(v, b->missing + flag_place(b, at, line),
                    missing_results(v, b, shown, e, y.part[0]), b->lines - line);
    return next;
}

INLINE bool has_shortcut(variant v) { return v.rule->steady.ends && v.flags != FLAGS_IN_BYTES; }

/* Spare lanes have no say, since they may never be steady. */
INLINE bool in_any_real_line(variant v, const step_block *b, mask m, ptrdiff_t line) {
    return v.one_line ? m[0] : any(m & first_lanes(b->lines - line));
}

INLINE bool may_be_steady(variant v, const step_block *b, state h, element e, ptrdiff_t line) {
    return has_shortcut(v) && b->tries_shortcut &&
           !in_any_real_line(v, b, v.rule->steady.is_early(h, e.parameter), line);
}

INLINE bool stays_steady(variant v, const step_block *b, state h, element e, ptrdiff_t line) {
    return __builtin_expect(!in_any_real_line(v, b, v.rule->steady.ends(h, e), line), 1);
}

INLINE state step_steadily(variant v, state h, element e) {
    e.is_steady = true;
    if (!v.one_line || v.is_grouped)
        return v.rule->step(h, e);
    /* For one line a branch is better than selections, which lengthen its chain of steps. */
    if (__builtin_expect(in_any_line(e, e.missing), 0)) {
        e.is_known_missing = true;
        return v.rule->step(h, e);
    }
    e.may_miss = false;
    return v.rule->step(h, e);
}

INLINE void show_steady(variant v, const step_block *b, state h, element e, ptrdiff_t at,
                        ptrdiff_t line) {
    if (!v.skims)
        write_item(v, b->results[0].parts[0], v.reads_floats, at, line,
                   v.rule->steady.result(h, e.parameter).part[0]);
}

/* Reads a state again, for the full step. If the compiler saw that the shortcut has read it too, it
 * would keep much for that step in registers, which the shortcut would then lack. */
INLINE state reload_state(variant v, planes from) {
    __asm__("" : "+r"(from.data));
    return load_state(v, from, 0);
}

/* As `visit`, but by the rule's shortcut if it can. The state is also in `stored`. */
INLINE state visit_either_way(variant v, const step_block *b, state h, planes stored,
                              element parameters, ptrdiff_t at, ptrdiff_t line, ivec *faults) {
    element e = read_element(v, b, parameters, at, line);
    if (!may_be_steady(v, b, h, e, line) || b->exclusive || !stays_steady(v, b, h, e, line))
        return visit(v, b, has_shortcut(v) ? reload_state(v, stored) : h, parameters, at, line,
                     faults);
    h = step_steadily(v, h, e);
    show_steady(v, b, h, e, at, line);
    return h;
}
