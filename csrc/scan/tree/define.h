/* All that a file needs whose operation runs on the tree. */
#pragma once

#include "base/narrower.h"
#include "scan/tree/backlog.h"
#include "scan/tree/carry.h"
#include "scan/tree/local.h"
#include "scan/tree/repair.h"

/* SSE2 alone is too rare a CPU to repay the build time of any variant. */
#if LANES == 2 && defined(__SSE2__)
#define AFFORDABLE(variants) NO_VARIANTS
#else
#define AFFORDABLE(variants) (variants)
#endif

/* Compiles the kernels for a state of so many parts. The rest are the fields of a tree_rule. */
#define DEFINE_TREE(name, words, wanted, ...)                                                      \
    _Static_assert(words <= MAX_PARTS, "the state of " #name " is too large");                     \
    enum { name##_parts = words, name##_variants = AFFORDABLE(wanted) };                           \
    static const tree_rule name##_rule = {__VA_ARGS__};                                            \
    static const variant name##_plain = {&name##_rule, words, .variants = name##_variants};        \
    local_kernel NARROWER(name##_local);                                                           \
    carry_kernel NARROWER(name##_carry);                                                           \
    bool PER_ISA(name##_local)(block * b, const frontier *f) {                                     \
        return borrows_kernels(&b->slice) ? NARROWER(name##_local)(b, f)                           \
               : is_part_of_octet(b)      ? scan_any_part(name##_plain, b, f)                      \
               : b->segmented ? SCAN_WHOLE_OCTETS(name##_plain, name##_variants, true, b, f)       \
                              : SCAN_WHOLE_OCTETS(name##_plain, name##_variants, false, b, f);     \
    }                                                                                              \
    void PER_ISA(name##_carry)(const block *b, const frontier *f) {                                \
        borrows_kernels(&b->slice) ? NARROWER(name##_carry)(b, f) : add_carry(name##_plain, b, f); \
    }                                                                                              \
    static void name##_backlog(backlog *b, ptrdiff_t batches) {                                    \
        write_backlog(name##_plain, b, batches);                                                   \
    }                                                                                              \
    static void name##_check(frontier *f, ptrdiff_t lines) {                                       \
        check_carry(name##_plain, f, lines);                                                       \
    }                                                                                              \
    static unsigned name##_repair(const block *b, frontier *f) {                                   \
        return repair(name##_plain, b, f);                                                         \
    }

/* Those kernels as a tree_kernels, with any of its optional fields. */
#define TREE_KERNELS(name, ...)                                                                    \
    {{ENGINE_TREE, FRONTIER_PLANES(name##_parts), NULL, 2 * name##_parts},                         \
     name##_parts,                                                                                 \
     name##_variants,                                                                              \
     .scan_local = PER_ISA(name##_local),                                                          \
     .add_carry = PER_ISA(name##_carry),                                                           \
     .write_backlog = name##_backlog,                                                              \
     .check_carry = name##_check,                                                                  \
     .repair = name##_repair,                                                                      \
     __VA_ARGS__}

INLINE mask within(vec v, double limit) { return at_most(magnitude(v), splat(limit)); }

/* Of two complex numbers, each given as two neighbouring parts. */
INLINE state complex_times(const vec a[2], const vec b[2]) {
    return (state){{a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]}};
}

/* Within a factor of 1.5 of the modulus, and NaN if either part is. */
INLINE vec complex_size(const vec z[2]) { return magnitude(z[0]) + magnitude(z[1]); }
