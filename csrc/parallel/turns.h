/* Members of a team that take numbered pieces, and hand something on from each to the next.
 *
 * Tickets go out in order, so a thread only ever waits for pieces that are under way. */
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

/* A thread that mostly waits is not getting a CPU, or one before it is not. Unless it is the last,
 * it gets PTRDIFF_MAX, and so leaves the rest to the others. */
ptrdiff_t take_ticket(ticket_taker *taker);

/* Returns once `turn` has reached `ticket`. */
void wait_for_turn(ticket_taker *taker, atomic_ptrdiff_t *turn, ptrdiff_t ticket);

/* The CPU time that all threads have ever spent in that. */
int64_t time_spent_waiting(void);
