#include "parallel/account.h"

#include <stdatomic.h>
#include <time.h>

enum {
    /* This much elapsed time pays off one unit of loss, so retrying teams costs 1/32 of the time at
     * most. */
    REPAYMENT = 32,
    /* Enough to outlast a hiccup on a quiet machine. */
    MOST_CREDIT = 4 * MILLISECOND,
    /* Even after a stopped process wakes, teams are back within a few seconds. */
    MOST_DEBT = 100 * MILLISECOND,
};

/* The time at which the balance is zero. Threads that race may lose a booking, which does no
 * harm. */
static _Atomic int64_t even_at;

static int64_t read_clock(clockid_t clock) {
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

int64_t wall_time(void) { return read_clock(CLOCK_MONOTONIC); }

stopwatch start_stopwatch(void) {
    return (stopwatch){wall_time(), read_clock(CLOCK_THREAD_CPUTIME_ID)};
}

int64_t time_at_work(stopwatch since) {
    stopwatch now = start_stopwatch();
    /* In some sandboxes the CPU's clock ticks too seldom to say. */
    return now.cpu == since.cpu ? now.wall - since.wall
                                : smaller(now.wall - since.wall, now.cpu - since.cpu);
}

static int64_t balance_at(int64_t now) { return smaller((now - even_at) / REPAYMENT, MOST_CREDIT); }

void book_gain(int64_t gain) {
    int64_t now = wall_time();
    even_at = now - larger(balance_at(now) + gain, -MOST_DEBT) * REPAYMENT;
}

bool can_afford_team(int64_t hope) { return balance_at(wall_time()) + hope > 0; }
