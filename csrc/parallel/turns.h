/* Members of a team take numbered tiles, and hand a state on from each tile to the next.
 *
 * Tickets go out in order, so a thread only ever waits for tiles that are under way. */
#pragma once

#include <stdatomic.h>

#include "base/format.h"

/* It starts as all zeros. */
typedef struct {
    _Alignas(CACHE_LINE) atomic_ptrdiff_t next;
    atomic_int takers;
} ticket_roll;

typedef struct {
    ticket_roll *roll;
    int64_t joined_at, waited;
    bool is_stalled;
} ticket_taker;

ticket_taker join_roll(ticket_roll *roll);

/* Returns the next ticket. If a thread mostly waits, the team has too few CPUs, so that thread gets
 * PTRDIFF_MAX and leaves the rest to the others. The last thread never leaves. */
ptrdiff_t take_ticket(ticket_taker *taker);

/* Returns once `turn` has reached `ticket`. */
void wait_for_turn(ticket_taker *taker, atomic_ptrdiff_t *turn, ptrdiff_t ticket);

/* The CPU time that all threads have ever spent in wait_for_turn. */
int64_t time_spent_waiting(void);
