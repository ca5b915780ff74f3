/* The plain loops are for the auto-vectoriser. */
#include "array/items.h"

#include "base/vector.h"

static void copy(char *to, const char *from, ptrdiff_t bytes) {
    ptrdiff_t whole = bytes & -sizeof(vec);
    UNROLL_BY(4)
    for (ptrdiff_t at = 0; at < whole; at += sizeof(vec)) {
        vec v = load_bytes(from + at);
        memcpy(to + at, &v, sizeof v);
    }
    memcpy(to + whole, from + whole, bytes - whole);
}

#define DEFINE_REPLACE(name, type, parts)                                                          \
    static void name(char *to, const char *from, const char *restrict flags, const char *item,     \
                     ptrdiff_t count) {                                                            \
        typedef type any __attribute__((aligned(1), may_alias));                                   \
        type filler[parts];                                                                        \
        memcpy(filler, item, sizeof filler);                                                       \
        for (ptrdiff_t i = 0; i < count * parts; i++) {                                            \
            type own = ((const any *)from)[i], chosen = -(type)(flags[i / parts] != 0);            \
            ((any *)to)[i] = own ^ ((own ^ filler[i % parts]) & chosen);                           \
        }                                                                                          \
    }

DEFINE_REPLACE(replace_1, uint8_t, 1)
DEFINE_REPLACE(replace_2, uint16_t, 1)
DEFINE_REPLACE(replace_4, uint32_t, 1)
DEFINE_REPLACE(replace_8, uint64_t, 1)
DEFINE_REPLACE(replace_16, uint64_t, 2)

static void replace(char *to, const char *from, const char *flags, const char *item,
                    ptrdiff_t count, int size) {
    switch (size) {
    case 1: replace_1(to, from, flags, item, count); break;
    case 2: replace_2(to, from, flags, item, count); break;
    case 4: replace_4(to, from, flags, item, count); break;
    case 8: replace_8(to, from, flags, item, count); break;
    default: replace_16(to, from, flags, item, count);
    }
}

static void add_flags(char *restrict flags, const char *set, const char *unless, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++)
        flags[i] |= (set[i] != 0) & !(unless && unless[i]);
}

const item_kernels PER_ISA(item_passes) = {copy, replace, add_flags};
