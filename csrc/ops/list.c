#include "ops/list.h"

#define RECORDS(name) (const scan_op *const[]){EACH_ISA(&, name)},

static const scan_op *const *const records[] = {EACH_OPERATION(RECORDS)};

const scan_op *operation_at(size_t index) {
    return index < sizeof records / sizeof *records ? records[index][isa.index] : NULL;
}
