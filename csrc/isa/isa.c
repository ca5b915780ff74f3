#include "isa/isa.h"

#include <string.h>

static bool always(void) { return true; }
extern const kernel_table kernels_baseline;

#ifdef __x86_64__
#include <cpuid.h>

extern const kernel_table kernels_avx2, kernels_avx512;

static bool has_avx2(void) {
    /* Clang's builtin does not know F16C. */
    unsigned a, b, c, d;
    return __builtin_cpu_supports("avx2") && __get_cpuid(1, &a, &b, &c, &d) && c & bit_F16C;
}

static bool has_avx512(void) {
    return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}
#endif

/* Each set needs all those before it. */
static const struct {
    const char *name;
    bool (*is_supported)(void);
    const kernel_table *kernels;
} sets[] = {
    {"baseline", always, &kernels_baseline},
#ifdef __x86_64__
    {"avx2", has_avx2, &kernels_avx2},
    {"avx512", has_avx512, &kernels_avx512},
#endif
};

const kernel_table *isa = &kernels_baseline;
static int selected;

const char *supported_isa(int index) {
    int count = sizeof sets / sizeof *sets;
    return index < count && sets[index].is_supported() ? sets[index].name : NULL;
}

bool select_isa(const char *name) {
    for (int index = 0; supported_isa(index); index++) {
        if (strcmp(name, sets[index].name) == 0) {
            isa = sets[selected = index].kernels;
            return true;
        }
    }
    return false;
}

const char *selected_isa(void) { return sets[selected].name; }
