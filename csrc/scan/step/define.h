/* All that a file needs whose operation runs as a plain loop. */
#pragma once

#include "scan/step/loops.h"

/* One line has no use for wide vectors, in which some CPUs divide slowly. So every instruction set
 * borrows that kernel from the baseline. */
#if LANES == 2
#define DEFINE_LINE(name)                                                                          \
    unsigned name##_line(const step_block *b) { return run_block(&name##_rule, true, b); }
#else
#define DEFINE_LINE(name) step_kernel name##_line;
#endif

/* Defines the step_kernels `name`, for a state of so many words. `functions` are those of a
 * step_rule, and the rest are fields of step_traits. */
#define DEFINE_STEP(name, state_words, functions, ...)                                             \
    _Static_assert(state_words <= MAX_WORDS, "the state of " #name " is too large");               \
    static const step_rule name##_rule = {{.words = state_words, __VA_ARGS__}, UNPACK functions};  \
    DEFINE_LINE(name)                                                                              \
    static unsigned name##_lanes(const step_block *b) {                                            \
        return run_block(&name##_rule, false, b);                                                  \
    }                                                                                              \
    static void name##_show(planes to, planes states, ptrdiff_t lines, const word *parameters) {   \
        show_states(&name##_rule, to, states, lines, parameters);                                  \
    }                                                                                              \
    static const step_kernels name = {{&step_engine, state_words + 1},                             \
                                      &name##_rule.traits,                                         \
                                      name##_lanes,                                                \
                                      name##_line,                                                 \
                                      name##_show}

#define UNPACK(...) .step = __VA_ARGS__
