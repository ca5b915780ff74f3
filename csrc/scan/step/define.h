/* All that a file needs whose operation runs as a plain loop. */
#pragma once

#include "base/narrower.h"
#include "scan/step/float_rows.h"

#define DEFINE_LOOPS(name, run, rule, one_line, lanes)                                             \
    DEFINE_LINE(unsigned, name, step_block, run(variant_of(&rule, true), one_line, b))             \
    static unsigned name##_lanes(const step_block *b) {                                            \
        return run(variant_of(&rule, false), lanes, b);                                            \
    }

/* Defines the step_kernels `name`, for groups only. They have the given op_traits, and a state of
 * so many words. `functions` are those of a step_rule, and the rest are fields of step_traits. */
#define DEFINE_GROUPED_STEP(name, traits_of_op, state_words, functions, ...)                       \
    _Static_assert(state_words <= STATE_WORDS, "the state of " #name " is too large");             \
    static const step_rule name##_rule = {                                                         \
        {&traits_of_op, state_words, STEP_INPUTS, .max_outputs = STEP_OUTPUTS, __VA_ARGS__},       \
        UNPACK functions};                                                                         \
    DEFINE_LOOPS(name, run_grouped_block, name##_rule, run_grouped_line, run_groups)               \
    static void name##_show(planes to, planes states, ptrdiff_t lines, const scan_job *job) {      \
        show_states(&name##_rule, to, states, lines, job);                                         \
    }                                                                                              \
    static bool name##_may_lack(void) { return name##_rule.lacks; }                                \
    static const step_kernels name = {{ENGINE_STEP, state_words + 2, &name.common, state_words},   \
                                      &name##_rule.traits,                                         \
                                      name##_lanes,                                                \
                                      LINE_OF(name),                                               \
                                      NULL,                                                        \
                                      name##_show,                                                 \
                                      name##_may_lack}

/* Likewise, for any scan. */
#define DEFINE_STEP(name, traits_of_op, state_words, ...)                                          \
    DEFINE_GROUPED_STEP(name##_grouped, traits_of_op, state_words, __VA_ARGS__);                   \
    DEFINE_LOOPS(name, run_block, name##_grouped_rule, run_line, run_lines)                        \
    static void name##_rows(const step_block *b) { run_float_rows(&name##_grouped_rule, b); }      \
    static const step_kernels name = {                                                             \
        {ENGINE_STEP, state_words + 1, &name##_grouped.common, state_words},                       \
        &name##_grouped_rule.traits,                                                               \
        name##_lanes,                                                                              \
        LINE_OF(name),                                                                             \
        name##_rows,                                                                               \
        name##_grouped_show,                                                                       \
        name##_grouped_may_lack}

#define UNPACK(...) .step = __VA_ARGS__
