#include "ops/registry.h"

#include <string.h>

#include "scan/lag/lag.h"
#include "scan/lag/live.h"
#include "scan/step/kernels.h"
#include "scan/tree/kernels.h"
#include "scan/window/live.h"
#include "scan/window/window.h"

#define REQUIRE(condition, reason)                                                                 \
    if (!(condition))                                                                              \
    return reason

/* The tree has no totals, and only groups can keep track of segments and nulls. */
static bool goes_by_groups(const scan_job *job, const scan_kernels *kernels) {
    return job->codes || (job->is_total && (kernels->engine == ENGINE_TREE || job->offsets ||
                                            has_array(job, SLOT_MASK)));
}

static const scan_kernels *find_kernels(const scan_job *job) {
    const scan_op *op = job->op;
    const scan_kernels *kernels = (job->is_datetime ? op->datetimes.kernels : op->kernels)(job);
    if (!kernels || !goes_by_groups(job, kernels))
        return kernels;
    return kernels->grouped ? kernels->grouped : op->steps ? op->steps(job) : NULL;
}

void choose_kernels(scan_job *job) {
    static const scan_engine *const engines[ENGINES][2] = {{&tree_engine, &tree_engine},
                                                           {&step_engine, &step_engine},
                                                           {&window_engine, &live_engine},
                                                           {&lag_engine, &live_lag_engine}};
    job->kernels = find_kernels(job);
    job->engine = engines[job->kernels->engine][job->is_stream];
}

static const char *check_inputs(const scan_op *op) {
    const op_traits *t = op->traits;
    REQUIRE(t->data >= 1 && t->coefficients >= 0 && t->settings >= 0, "it must scan some data");
    REQUIRE(inputs_of(t) <= MAX_OPERANDS, "it has more than 8 inputs");
    for (int k = 0; k < MAX_OPERANDS; k++) {
        bool is_input = k < inputs_of(t), is_setting = is_input && k >= operands_of(t);
        REQUIRE(!op->inputs[k].name != is_input, "it must name each input that its traits count");
        REQUIRE(!op->inputs[k].if_none != is_setting, "just the settings must have if_none");
    }
    return NULL;
}

static const char *check_outputs(const scan_op *op) {
    const op_traits *t = op->traits;
    REQUIRE(1 <= t->outputs && t->outputs <= MAX_OUTPUTS, "it must have 1 to 8 outputs");
    REQUIRE(t->outputs == 1 || !(t->formats & COMPLEXES), "several outputs cannot be complex");
    REQUIRE(!(t->options & TAKES_INITIAL) || op->is_users ||
                (t->outputs == 1 && t->results[0] == RESULT_VALUE),
            "initial needs one output, of the elements' type");
    for (int k = 0; k < t->outputs; k++) {
        REQUIRE(t->results[k] != RESULT_FILLED || !(t->options & (TAKES_NAN | TAKES_EXCLUSIVE)),
                "a fill can take neither nan nor exclusive");
        REQUIRE(t->results[k] != RESULT_INDEX || t->outputs == 1,
                "an index must be the only output");
    }
    return NULL;
}

static const char *check_record(registered_op *r, const scan_op *op) {
    REQUIRE(op->name && op->traits && op->element_type && op->identity && op->kernels,
            "it needs a name, traits, element_type, identity and kernels");
    REQUIRE(op->traits->formats & ANY_FORMAT, "it takes no format");
    REQUIRE(!op->datetimes.kinds == !op->datetimes.kernels, "datetimes need kinds and kernels");
    REQUIRE(op->algebra < ALGEBRAS, "it has an unknown algebra");
    for (const scan_parameter *p = op->parameters; r->parameters < MAX_PARAMETERS && p->name; p++) {
        if (op->duration && strcmp(p->name, op->duration) == 0)
            r->duration = r->parameters;
        r->parameters++;
    }
    REQUIRE(!op->duration || r->duration >= 0, "its duration is none of its parameters");
    const char *fault = check_inputs(op);
    return fault ? fault : check_outputs(op);
}

/* Operations may share a step, as a sum of bools does a maximum's, if these agree. */
static bool compile_alike(const op_traits *a, const op_traits *b) {
    return a->data == b->data && a->coefficients == b->coefficients && a->settings == b->settings &&
           a->outputs == b->outputs && memcmp(a->results, b->results, sizeof a->results) == 0 &&
           always_skips(a) == always_skips(b) && (!always_skips(a) || a->formats == b->formats);
}

static const char *check_step(const scan_job *job, const step_traits *t) {
    REQUIRE(compile_alike(t->op, job->op->traits), "a step was compiled for other traits");
    REQUIRE(1 <= t->words && t->words <= MAX_WORDS, "a state must have 1 to 32 words");
    REQUIRE(step_inputs(t) <= t->max_inputs && t->op->outputs <= t->max_outputs,
            "its file must raise STEP_INPUTS or STEP_OUTPUTS");
    REQUIRE(t->is_complex == (domain_of(job->type) == COMPLEX) &&
                t->is_datetime == job->is_datetime && t->by_time == job->by_time,
            "it chooses a step that is for other jobs");
    REQUIRE(t->op->results[0] != RESULT_INDEX || job->codes, "a step has indices only in groups");
    REQUIRE(!t->fuses_rows || (t->op->outputs == 1 && !gives_int64(t->op, 0)),
            "fuses_rows needs one output, of the elements' type");
    return NULL;
}

static const char *check_window(const scan_job *job, const window_kernels *k) {
    const op_traits *t = job->op->traits;
    REQUIRE(inputs_of(t) == t->data && t->data <= (is_integer(job->type) ? 1 : MAX_WINDOW_DATA),
            "a window takes two operands of floats or one of integers, and no other input");
    REQUIRE(k->inputs == t->data + is_integer(job->type), "a window was compiled for other inputs");
    REQUIRE(t->outputs == 1 && t->results[0] != RESULT_FILLED && t->results[0] != RESULT_INDEX &&
                !(t->formats & COMPLEXES),
            "a window has one real output");
    REQUIRE(is_holistic(k) ? t->data == 1 : t->results[0] != RESULT_PLACE,
            "only a holistic window gives places, and it takes one operand");
    REQUIRE(is_holistic(k) || !job->op->parameters[OWN_PARAMETER + 1].name,
            "a window of summaries has one parameter of its own");
    REQUIRE(always_skips(t) && !(t->options & TAKES_INITIAL),
            "a window takes neither nan nor initial");
    return NULL;
}

static const char *check_kernels(registered_op *r, const scan_job *job) {
    const scan_kernels *kernels = find_kernels(job);
    REQUIRE(kernels && kernels->engine < ENGINES, "it lacks kernels for a job that it accepts");
    bool is_window = kernels->engine == ENGINE_WINDOW, is_first = r->engine == ENGINES;
    bool may_lack = (keeps_tracks(kernels->engine) && job->op->algebra != ALGEBRA_COUNT) ||
                    (kernels->engine == ENGINE_STEP && ((const step_kernels *)kernels)->may_lack());
    if (is_first)
        r->engine = kernels->engine, r->may_lack = may_lack;
    REQUIRE(may_lack == r->may_lack, "all of its steps must have `lacks`, or none");
    REQUIRE(job->codes || job->is_datetime ? is_window == (r->engine == ENGINE_WINDOW)
                                           : kernels->engine == r->engine,
            "its kernels are for different engines");
    if (is_window)
        return check_window(job, (const window_kernels *)kernels);
    REQUIRE(job->op->traits->results[0] != RESULT_PLACE, "only a window gives places");
    if (kernels->engine == ENGINE_STEP)
        return check_step(job, ((const step_kernels *)kernels)->traits);
    const op_traits *t = job->op->traits;
    REQUIRE(inputs_of(t) == 1 && t->outputs == 1 && !job->by_time,
            "a lag or the tree takes one input and no times, and has one output");
    REQUIRE(kernels->engine != ENGINE_LAG || !t->options, "a lag takes no common option");
    return NULL;
}

/* Asks the record for the kernels of each kind of job that it accepts. */
static const char *check_choices(registered_op *r, const scan_op *op) {
    static const int32_t code;
    static const word parameters[MAX_PARAMETERS];
    scan_job job = {op, r->context, .parameters = parameters};
    job.set.along.slots = SLOTS;
    enum { GROUPED = 1, EXCLUSIVE = 2, BY_TIME = 4, DATETIME = FORMATS };
    for (int f = 0; f <= DATETIME; f++) {
        job.is_datetime = f == DATETIME;
        if (job.is_datetime ? !op->datetimes.kinds : !(op->traits->formats >> f & 1))
            continue;
        job.type = job.set.arrays[SLOT_X].stored = job.is_datetime ? FORMAT_I64 : f;
        for (int kind = 0; kind < (op->duration ? 2 * BY_TIME : BY_TIME); kind++) {
            job.codes = kind & GROUPED ? &code : NULL;
            job.exclusive = kind & EXCLUSIVE;
            job.by_time = kind & BY_TIME;
            const char *fault = check_kernels(r, &job);
            if (fault)
                return fault;
        }
    }
    return NULL;
}

const char *register_op(registered_op *r, const scan_op *const records[ISAS], void *context) {
    *r = (registered_op){.context = context, .duration = -1, .engine = ENGINES};
    memcpy(r->records, records, sizeof r->records);
    const char *fault = check_record(r, record_of(r));
    return fault ? fault : check_choices(r, record_of(r));
}
