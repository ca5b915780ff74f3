/* Operations that are made outside the core, for tests/project/test_run_time_operations.py. */
#define STATE_WORDS 32
#define STEP_INPUTS 8
#define STEP_OUTPUTS 3
#include "scan/step/define.h"

enum { OPERANDS = 8, LAGS = 31, COUNT = LAGS };

/* The state is the latest weighted sums of the operands. The weights are the context. */
INLINE state delay(state h, element e) {
    vec sum = {0};
    UNROLLED (k, OPERANDS)
        sum += ((const double *)e.context)[k] * e.input[k].part[0];
    for (int k = LAGS - 1; k >= 0; k--)
        h.word[k] = if_missing(e, h.word[k], k ? h.word[k - 1] : sum);
    h.word[COUNT] = (vec)((ivec)h.word[COUNT] - ~e.missing);
    return h;
}

INLINE value ends(state h, UNUSED const vec parameter[]) {
    return (value){{h.word[0], h.word[COUNT], h.word[LAGS - 1]}};
}

static const op_traits line_traits = {.data = OPERANDS,
                                      .outputs = 3,
                                      .results = {RESULT_VALUE, RESULT_INTEGER, RESULT_VALUE},
                                      .formats = FLOATING,
                                      .options = TAKES_EXCLUSIVE | TAKES_NAN};
DEFINE_STEP(line, line_traits, 32, (delay, ends));
static const scan_kernels *line_kernels(UNUSED const scan_job *job) { return &line.common; }

const scan_op delay_line = {
    .name = "delay_line",
    .traits = &line_traits,
    .inputs = {{"a", NULL},
               {"b", NULL},
               {"c", NULL},
               {"d", NULL},
               {"e", NULL},
               {"f", NULL},
               {"g", NULL},
               {"h", NULL}},
    .element_type = floated_integers,
    .identity = zero_of,
    .kernels = line_kernels,
};

/* A sum that needs `least` values. It leaves its missing results to the engine. */
INLINE state add(state h, element e) {
    return (state){{h.word[0] + zero_if_missing(e, e.input[0].part[0]),
                    h.word[1] + zero_if_missing(e, splat(1))}};
}

INLINE mask has_too_few(state h, const vec parameter[]) { return above(parameter[0], h.word[1]); }

static const op_traits sum_traits = {
    .data = 1, .outputs = 1, .formats = FLOATING, .options = TAKES_DTYPE | TAKES_NAN};
DEFINE_STEP(sums, sum_traits, 2, (add, first_word, has_too_few));
static const scan_kernels *sum_kernels(UNUSED const scan_job *job) { return &sums.common; }

INLINE value whole_count(state h, UNUSED const vec parameter[]) {
    return (value){{(vec) __builtin_convertvector(h.word[1], ivec)}};
}

static const op_traits count_traits = {.data = 1,
                                       .outputs = 1,
                                       .results = {RESULT_INTEGER},
                                       .formats = FLOATING,
                                       .options = TAKES_NAN};
DEFINE_STEP(counts, count_traits, 2, (add, whole_count, has_too_few));
static const scan_kernels *count_kernels(UNUSED const scan_job *job) { return &counts.common; }

#define RECORD(symbol, traits_of_op, choice, ...)                                                  \
    const scan_op symbol = {.name = #symbol,                                                       \
                            .traits = traits_of_op,                                                \
                            .element_type = floated_integers,                                      \
                            .identity = zero_of,                                                   \
                            .kernels = choice,                                                     \
                            __VA_ARGS__}
#define OF_X .inputs = {{"x", NULL}}, .parameters = {{"least", PARAMETER_COUNT, NULL}}

RECORD(late_sum, &sum_traits, sum_kernels, OF_X);
RECORD(late_count, &count_traits, count_kernels, OF_X);

/* These make no sense. */
static const op_traits pair = {.data = 2, .outputs = 1, .formats = FLOATING, .options = TAKES_NAN};
static const op_traits skipping = {.data = 1, .outputs = 1, .formats = FLOATING};
static const op_traits complex_too = {
    .data = 1, .outputs = 1, .formats = FLOATING | COMPLEXES, .options = TAKES_NAN};
static const op_traits started_count = {.data = 1,
                                        .outputs = 1,
                                        .results = {RESULT_INTEGER},
                                        .formats = FLOATING,
                                        .options = TAKES_ALL};
static const op_traits kept_fill = {
    .data = 1, .outputs = 1, .results = {RESULT_FILLED}, .formats = FLOATING, .options = TAKES_NAN};
static const op_traits nine = {.data = 9, .outputs = 1, .formats = FLOATING};
static const scan_kernels *none(UNUSED const scan_job *job) { return NULL; }

RECORD(other_results, &count_traits, sum_kernels, OF_X);
RECORD(other_policy, &skipping, sum_kernels, OF_X);
RECORD(other_operands, &pair, sum_kernels, .inputs = {{"x", NULL}, {"y", NULL}});
RECORD(other_formats, &complex_too, sum_kernels, OF_X);
RECORD(no_timed_step, &sum_traits, sum_kernels, OF_X, .duration = "least");
RECORD(unknown_duration, &sum_traits, sum_kernels, OF_X, .duration = "window");
RECORD(unnamed_input, &pair, sum_kernels, OF_X);
RECORD(initial_count, &started_count, count_kernels, OF_X);
RECORD(fill_with_policy, &kept_fill, sum_kernels, OF_X);
RECORD(too_many_inputs, &nine, sum_kernels, OF_X);
RECORD(no_kernels, &sum_traits, none, OF_X);
RECORD(no_traits, NULL, sum_kernels, OF_X);
