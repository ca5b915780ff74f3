#include "keys/numbering.h"

#include <stdlib.h>
#include <string.h>

#include "array/values.h"
#include "base/platform.h"
#include "keys/table.h"
#include "parallel/parallel.h"

enum { BLOCK = 512, AHEAD = 32, MOST_CACHED_BITS = 15 };
/* So many equal keys in a row are numbered at once. */
enum { STREAK = 16 };
/* The rows that one thread numbers first; the fewest rows for each key that repay a part; and the
 * cost of a row for `team_for`. */
enum { PREFIX = 1 << 15, ROWS_PER_KEY = 32, WORK_PER_ROW = 2 };

typedef struct {
    key_table table;
    numbering n;
} numberer;

static void unify_floats(word *keys, ptrdiff_t count) {
    const int64_t infinity = bits_of(INFINITY);
    for (ptrdiff_t i = 0; i < count; i++) {
        int64_t size = bits_of(keys[i]) & INT64_MAX;
        keys[i] = word_of(size > infinity ? INT64_MAX : size ? bits_of(keys[i]) : 0);
    }
}

bool reserve_groups(numbering *n, ptrdiff_t more) {
    if (n->groups + more <= n->room)
        return true;
    ptrdiff_t room = 2 * n->groups + more;
    ptrdiff_t *firsts = realloc(n->firsts, room * sizeof *firsts);
    if (firsts)
        n->firsts = firsts, n->room = room;
    return firsts;
}

static bool make_room(numberer *w, ptrdiff_t more) {
    return table_reserve(&w->table, more) && reserve_groups(&w->n, more);
}

INLINE int64_t key_at(const char *keys, ptrdiff_t i) {
    int64_t key;
    memcpy(&key, keys + i * sizeof key, sizeof key);
    return key;
}

typedef struct {
    word block[BLOCK + PLANE_SLACK], staging[BLOCK + PLANE_SLACK];
} key_buffers;

/* A block of keys as words that are equal where the keys are. */
static const char *read_keys(const view *keys, const slice *s, key_buffers *b) {
    bool is_float = !is_integer(keys->array.stored);
    const char *words =
        is_wide(&keys->array) && !is_float ? source_in_place(keys, s, 1).data : NULL;
    if (words)
        return words;
    read_slice(keys, s, (planes){b->block, 0}, (char *)b->staging);
    if (is_float)
        unify_floats(b->block, s->count);
    return (char *)b->block;
}

INLINE bool is_streak(const char *keys, ptrdiff_t first, int64_t key) {
    int64_t differences = 0;
    for (int i = 0; i < STREAK; i++)
        differences |= key_at(keys, first + i) ^ key;
    return !differences;
}

/* Keys that only rise or only fall need no table, since each change is a new key. Returns false as
 * soon as they prove to do both, or memory runs out. */
static bool number_sorted(const view *keys, ptrdiff_t length, numbering *n) {
    key_buffers buffers;
    int64_t latest = 0;
    bool rises = false, falls = false;
    for (ptrdiff_t first = 0; first < length && n->groups <= MAX_GROUPS; first += BLOCK) {
        slice s = {first, smaller(BLOCK, length - first), 1, true};
        if (!reserve_groups(n, s.count + 1))
            return false;
        const char *words = read_keys(keys, &s, &buffers);
        if (!first)
            latest = key_at(words, 0), n->firsts[n->groups++] = 0;
        int32_t *codes = n->codes + first;
        ptrdiff_t groups = n->groups, *firsts = n->firsts;
        for (ptrdiff_t i = 0; i < s.count; i += STREAK) {
            if (i + STREAK <= s.count && is_streak(words, i, latest)) {
                for (int k = 0; k < STREAK; k++)
                    codes[i + k] = groups - 1;
                continue;
            }
            for (ptrdiff_t at = i; at < smaller(i + STREAK, s.count); at++) {
                int64_t key = key_at(words, at);
                rises |= key > latest, falls |= key < latest;
                firsts[groups] = first + at; /* it stays only if the key is new */
                groups += key != latest;
                codes[at] = groups - 1, latest = key;
            }
            if (rises && falls)
                return false;
        }
        n->groups = groups;
    }
    return true;
}

INLINE int32_t code_of(key_table *t, ptrdiff_t *firsts, int64_t key, ptrdiff_t position) {
    table_entry *entry = find_entry(t, key);
    if (__builtin_expect(!entry->label, 0)) {
        firsts[t->count] = position;
        add_entry(t, entry, key);
    }
    return entry->label - 1;
}

INLINE void number_block(numberer *w, const char *keys, slice s, bool is_scrambled,
                         bool prefetches) {
    /* Copies can live in registers. */
    key_table t = w->table;
    t.is_scrambled = is_scrambled;
    int32_t *codes = w->n.codes + s.first;
    ptrdiff_t *firsts = w->n.firsts;
    for (ptrdiff_t i = 0; prefetches && i < smaller(AHEAD, s.count); i++)
        prefetch_entry(&t, key_at(keys, i));
#pragma GCC unroll 4
    for (ptrdiff_t i = 0; i < s.count; i++) {
        if (prefetches && i + AHEAD < s.count)
            prefetch_entry(&t, key_at(keys, i + AHEAD));
        codes[i] = code_of(&t, firsts, key_at(keys, i), s.first + i);
    }
    w->table = t;
    w->n.groups = t.count;
}

static bool number_range(numberer *w, const view *keys, ptrdiff_t first, ptrdiff_t end) {
    key_buffers buffers;
    for (; first < end && w->n.groups <= MAX_GROUPS; first += BLOCK) {
        slice s = {first, smaller(BLOCK, end - first), 1, true};
        if (!make_room(w, s.count))
            return false;
        const char *words = read_keys(keys, &s, &buffers);
        if (w->table.is_scrambled || w->table.bits > MOST_CACHED_BITS)
            number_block(w, words, s, w->table.is_scrambled, true);
        else
            number_block(w, words, s, false, false);
    }
    return true;
}

/* Threads number a part each, and all start from the keys of the prefix. The keys that a later part
 * has added then get their true codes, and its rows are renumbered. */
typedef struct {
    _Alignas(CACHE_LINE) numberer own;
    int32_t *true_codes; /* for each of its own; NULL if they are the same */
    bool is_done;
} part;

typedef struct {
    work_queue queue;
    const view *keys;
    ptrdiff_t length, part_length;
    part *parts;
} shared_job;

static unsigned numbering_task(void *argument, UNUSED char *scratch) {
    shared_job *job = argument;
    for (work_share share = {0}; queue_next(&job->queue, &share);) {
        part *p = &job->parts[share.index];
        ptrdiff_t first = PREFIX + share.index * job->part_length;
        p->is_done =
            number_range(&p->own, job->keys, first, smaller(first + job->part_length, job->length));
    }
    return 0;
}

static unsigned renumbering_task(void *argument, UNUSED char *scratch) {
    shared_job *job = argument;
    for (work_share share = {0}; queue_next(&job->queue, &share);) {
        ptrdiff_t offset = job->part_length + share.index * BLOCK, first = PREFIX + offset;
        const part *p = &job->parts[offset / job->part_length];
        const int32_t *true_codes = p->true_codes;
        int32_t *codes = p->own.n.codes;
        for (ptrdiff_t at = first, end = smaller(first + BLOCK, job->length);
             true_codes && at < end; at++)
            codes[at] = true_codes[codes[at]];
    }
    return 0;
}

/* Adds the keys that a part has found, beyond the `known` ones, in the order of its rows. */
static bool merge(numberer *whole, part *p, ptrdiff_t known) {
    const key_table *table = &p->own.table;
    if (table->count == known)
        return true;
    int64_t *keys = malloc(table->count * sizeof *keys);
    bool fits = keys && (p->true_codes = malloc(table->count * sizeof *p->true_codes));
    for (size_t at = 0; fits && at <= table_mask(table); at++)
        if (table->entries[at].label)
            keys[table->entries[at].label - 1] = table->entries[at].key;
    for (ptrdiff_t code = 0; fits && code < table->count; code++) {
        if (code % BLOCK == 0 && !(fits = make_room(whole, BLOCK)))
            break;
        if (code + AHEAD < table->count)
            prefetch_entry(&whole->table, keys[code + AHEAD]);
        p->true_codes[code] = code < known ? code
                                           : code_of(&whole->table, whole->n.firsts, keys[code],
                                                     p->own.n.firsts[code]);
        whole->n.groups = whole->table.count;
    }
    free(keys);
    return fits;
}

static bool number_in_parts(numberer *w, const view *keys, ptrdiff_t length, int team) {
    part *parts = allocate_aligned(team * sizeof *parts);
    if (!parts)
        return false;
    shared_job job = {.keys = keys, .length = length, .parts = parts};
    job.part_length = divide_up(length - PREFIX, team * BLOCK) * BLOCK;
    ptrdiff_t known = w->n.groups;
    bool fits = true, renumbers = false;
    parts[0] = (part){.own = *w};
    for (int k = 1; k < team; k++) {
        parts[k] = (part){.own.n = {.codes = w->n.codes, .groups = known}};
        fits = fits && table_copy(&parts[k].own.table, &w->table);
    }
    queue_init(&job.queue, team, team);
    fits = fits && !run_team(team, numbering_task, &job, 0) && parts[0].is_done;
    *w = parts[0].own;
    for (int k = 1; k < team; k++) {
        fits = fits && parts[k].is_done && merge(w, &parts[k], known);
        renumbers |= parts[k].true_codes != NULL;
    }
    if (fits && renumbers) {
        queue_init(&job.queue, divide_up(length - PREFIX - job.part_length, BLOCK), team);
        fits = !run_team(team, renumbering_task, &job, 0);
    }
    for (int k = 1; k < team; k++) {
        table_free(&parts[k].own.table);
        free(parts[k].own.n.firsts);
        free(parts[k].true_codes);
    }
    free_aligned(parts);
    return fits;
}

/* One thread merges the parts, so each must have many more rows than keys. Where the second half
 * of the prefix has brought nearly as many new keys as the first, they may never stop coming. */
static int team_to_number(ptrdiff_t rest, ptrdiff_t in_half, ptrdiff_t in_prefix) {
    bool keeps_growing = 8 * in_prefix > 15 * in_half;
    if (rest <= 0 || rest > MAX_GROUPS - PREFIX ||
        (keeps_growing && in_prefix * ROWS_PER_KEY > PREFIX))
        return 1;
    return larger(1, smaller(team_for(rest * WORK_PER_ROW), rest / (ROWS_PER_KEY * in_prefix)));
}

bool number_keys(const view *keys, ptrdiff_t length, numbering *n) {
    if (number_sorted(keys, length, n))
        return true;
    n->groups = 0;
    numberer w = {.n = *n};
    bool fits =
        table_init(&w.table, false) && number_range(&w, keys, 0, smaller(length, PREFIX / 2));
    ptrdiff_t in_half = w.n.groups;
    if ((fits = fits && number_range(&w, keys, PREFIX / 2, smaller(length, PREFIX)))) {
        int team = team_to_number(length - PREFIX, in_half, w.n.groups);
        fits = team > 1 ? number_in_parts(&w, keys, length, team)
                        : number_range(&w, keys, PREFIX, length);
    }
    table_free(&w.table);
    *n = w.n;
    return fits;
}
