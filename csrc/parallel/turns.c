#include "parallel/turns.h"

#include <sched.h>

#include "base/control.h"
#include "parallel/account.h"

enum { SPINS_BEFORE_YIELD = 256, PATIENCE = 2 * MILLISECOND };

static _Atomic int64_t spent_waiting;

ticket_taker join_roll(ticket_roll *roll) {
    roll->takers++;
    return (ticket_taker){.roll = roll, .joined_at = wall_time()};
}

ptrdiff_t take_ticket(ticket_taker *taker) {
    if (taker->is_stalled) {
        if (--taker->roll->takers > 0)
            return PTRDIFF_MAX;
        taker->roll->takers++;
        taker->is_stalled = false;
    }
    return taker->roll->next++;
}

void wait_for_turn(ticket_taker *taker, atomic_ptrdiff_t *turn, ptrdiff_t ticket) {
    for (int spins = 0; spins < SPINS_BEFORE_YIELD; spins++, spin_pause())
        if (atomic_load_explicit(turn, memory_order_acquire) == ticket)
            return;
    stopwatch watch = start_stopwatch();
    while (atomic_load_explicit(turn, memory_order_acquire) != ticket)
        sched_yield();
    spent_waiting += time_at_work(watch);
    int64_t now = wall_time();
    taker->waited += now - watch.wall;
    taker->is_stalled = taker->waited > larger(PATIENCE, (now - taker->joined_at) / 3 * 2);
}

int64_t time_spent_waiting(void) { return spent_waiting; }
