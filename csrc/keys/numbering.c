#include "keys/numbering.h"

#include <stdlib.h>
#include <string.h>

#include "array/values.h"
#include "keys/table.h"
#include "parallel/parallel.h"

enum { BLOCK = 512, AHEAD = 32, MOST_CACHED_BITS = 15 };
/* So many equal keys in a row share one look into the table. */
enum { STREAK = 16 };
/* The keys that one thread numbers first, and the cost of a key for `team_for`. */
enum { PREFIX = 1 << 15, WORK_PER_KEY = 2 };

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

INLINE bool is_streak(const char *keys, ptrdiff_t first) {
    int64_t differences = 0;
    for (int i = 0; i < STREAK; i++)
        differences |= key_at(keys, first + i) ^ key_at(keys, first);
    return !differences;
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
    ptrdiff_t *firsts = w->n.firsts, i = 0;
    /* Only a block that starts with a streak is searched for more. */
    for (bool has_streaks = s.count >= STREAK && is_streak(keys, 0);
         has_streaks && i + STREAK <= s.count; i += STREAK) {
        int32_t code = code_of(&t, firsts, key_at(keys, i), s.first + i);
        for (int k = 0; k < STREAK; k++)
            codes[i + k] = code;
        if (!is_streak(keys, i))
            for (ptrdiff_t at = i + 1; at < i + STREAK; at++)
                codes[at] = code_of(&t, firsts, key_at(keys, at), s.first + at);
    }
    for (ptrdiff_t at = i; prefetches && at < smaller(AHEAD, s.count); at++)
        prefetch_entry(&t, key_at(keys, at));
#pragma GCC unroll 4
    for (; i < s.count; i++) {
        if (prefetches && i + AHEAD < s.count)
            prefetch_entry(&t, key_at(keys, i + AHEAD));
        codes[i] = code_of(&t, firsts, key_at(keys, i), s.first + i);
    }
    w->table = t;
    w->n.groups = t.count;
}

static bool number_range(numberer *w, const view *keys, ptrdiff_t first, ptrdiff_t end) {
    word block[BLOCK + PLANE_SLACK], staging[BLOCK + PLANE_SLACK];
    bool is_float = !is_integer(keys->array.stored);
    for (; first < end && w->n.groups <= MAX_GROUPS; first += BLOCK) {
        slice s = {first, smaller(BLOCK, end - first), 1, true};
        if (!make_room(w, s.count))
            return false;
        const char *words =
            is_wide(&keys->array) && !is_float ? source_in_place(keys, &s, 1).data : NULL;
        if (!words) {
            read_slice(keys, &s, (planes){block, 0}, (char *)staging);
            if (is_float)
                unify_floats(block, s.count);
            words = (char *)block;
        }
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
    part *parts = aligned_alloc(CACHE_LINE, team * sizeof *parts);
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
    free(parts);
    return fits;
}

/* One thread merges the parts, so each must have many more rows than there are keys. A prefix with
 * hardly a repeat does not tell how many there are. */
static int team_to_number(ptrdiff_t length, ptrdiff_t in_prefix) {
    if (length <= PREFIX || length > MAX_GROUPS || 8 * in_prefix > 7 * PREFIX)
        return 1;
    ptrdiff_t rest = length - PREFIX;
    return larger(1, smaller(team_for(rest * WORK_PER_KEY), rest / (16 * in_prefix)));
}

bool number_keys(const view *keys, ptrdiff_t length, numbering *n) {
    numberer w = {.n = *n};
    bool fits = table_init(&w.table, false) && number_range(&w, keys, 0, smaller(length, PREFIX));
    if (fits) {
        int team = team_to_number(length, w.n.groups);
        fits = team > 1 ? number_in_parts(&w, keys, length, team)
                        : number_range(&w, keys, PREFIX, length);
    }
    table_free(&w.table);
    *n = w.n;
    return fits;
}
