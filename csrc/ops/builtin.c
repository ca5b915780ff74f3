#include "ops/builtin.h"

/* Each has its record, PER_ISA(name), in a file of this folder. */
// clang-format off
#define EACH_OPERATION(X) \
    X(cumsum) \
    X(cumprod) \
    X(cummax) \
    X(cummin) \
    X(cumargmax) \
    X(cumargmin) \
    X(logcumsumexp) \
    X(linrec) \
    X(linrec_adjoint) \
    X(ffill) \
    X(shift) \
    X(diff) \
    X(cumcount) \
    X(cummean) \
    X(cumvar) \
    X(cumstd) \
    X(bounded_cumsum) \
    X(rolling_sum) \
    X(rolling_mean) \
    X(rolling_min) \
    X(rolling_max) \
    X(rolling_var) \
    X(rolling_std) \
    X(rolling_cov) \
    X(rolling_corr) \
    X(rolling_slope) \
    X(rolling_skew) \
    X(rolling_kurt) \
    X(rolling_count) \
    X(rolling_median) \
    X(rolling_quantile) \
    X(rolling_rank) \
    X(rolling_argmax) \
    X(rolling_argmin) \
    X(ewm_sum) \
    X(ewm_mean) \
    X(ewm_var) \
    X(ewm_std) \
    X(ewm_cov) \
    X(ewm_corr)

// clang-format on

#define DECLARE_OPERATION(name) extern const scan_op EACH_ISA(, name);
EACH_OPERATION(DECLARE_OPERATION)

#define RECORDS(name) (const scan_op *const[]){EACH_ISA(&, name)},

static const scan_op *const *const records[] = {EACH_OPERATION(RECORDS)};

const scan_op *const *builtin_records(size_t index) {
    return index < sizeof records / sizeof *records ? records[index] : NULL;
}
