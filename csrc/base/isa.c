#include "base/isa.h"

#include <string.h>

static bool always(void) { return true; }

#ifdef __x86_64__
#include <cpuid.h>

static bool has_avx2(void) {
    /* Clang's builtin does not know F16C. */
    unsigned a, b, c, d;
    return __builtin_cpu_supports("avx2") && __get_cpuid(1, &a, &b, &c, &d) && c & bit_F16C;
}

static bool has_avx512(void) {
    return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}

static bool is_intel(void) { return __builtin_cpu_is("intel"); }
#else
static bool is_intel(void) { return false; }
#endif

/* Each set needs all those before it. */
static const struct {
    const char *name;
    bool (*is_supported)(void);
    int lanes;
} sets[] = {
    {"baseline", always, 2},
#ifdef __x86_64__
    {"avx2", has_avx2, 4},
    {"avx512", has_avx512, 8},
#endif
};

struct isa_choice isa = {0, 2, false};

const char *supported_isa(int index) {
    int count = sizeof sets / sizeof *sets;
    return index < count && sets[index].is_supported() ? sets[index].name : NULL;
}

bool select_isa(const char *name) {
    for (int index = 0; supported_isa(index); index++) {
        if (strcmp(name, sets[index].name) == 0) {
            isa = (struct isa_choice){index, sets[index].lanes, is_intel()};
            return true;
        }
    }
    return false;
}
