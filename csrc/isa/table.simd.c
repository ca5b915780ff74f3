/* Collects one instruction set's kernels. */
#include "isa/isa.h"
#include "simd/vector.h"

extern const convert_kernels PER_ISA(convert);
extern const move_kernels PER_ISA(move);
extern const plane_kernels PER_ISA(plane);
extern const scan_family PER_ISA(sum), PER_ISA(narrow_sum), PER_ISA(product), PER_ISA(max),
    PER_ISA(min), PER_ISA(fmax), PER_ISA(fmin), PER_ISA(argmax), PER_ISA(argmin),
    PER_ISA(logsumexp), PER_ISA(linrec);

extern const fold_family PER_ISA(sum_fold), PER_ISA(product_fold);
extern binary_kernels PER_ISA(binary);

const kernel_table PER_ISA(kernels) = {
    .lanes = LANES,
    .convert = &PER_ISA(convert),
    .move = &PER_ISA(move),
    .plane = &PER_ISA(plane),
    .binary = PER_ISA(binary),
    .fold = {[SCAN_SUM] = PER_ISA(sum_fold), [SCAN_PRODUCT] = PER_ISA(product_fold)},
    .scan =
        {
            [SCAN_SUM] = PER_ISA(sum),
            [SCAN_NARROW_SUM] = PER_ISA(narrow_sum),
            [SCAN_PRODUCT] = PER_ISA(product),
            [SCAN_MAX] = PER_ISA(max),
            [SCAN_MIN] = PER_ISA(min),
            [SCAN_FMAX] = PER_ISA(fmax),
            [SCAN_FMIN] = PER_ISA(fmin),
            [SCAN_ARGMAX] = PER_ISA(argmax),
            [SCAN_ARGMIN] = PER_ISA(argmin),
            [SCAN_LOGSUMEXP] = PER_ISA(logsumexp),
            [SCAN_LINREC] = PER_ISA(linrec),
        },
};
