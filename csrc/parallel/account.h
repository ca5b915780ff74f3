/* What teams have lately gained or lost against one thread, in nanoseconds.
 *
 * A call waits for every member of its team, and on a crowded machine a member may get no CPU for
 * many milliseconds. So losses are booked, and while they are unpaid, jobs stay on their own
 * thread. Gains pay them off, and so does the passing of time. */
#pragma once

#include "base/format.h"

enum { MILLISECOND = 1000000 };

int64_t wall_time(void);

/* Times what a thread does, without the time in which it does not run. */
typedef struct {
    int64_t wall, cpu;
} stopwatch;

stopwatch start_stopwatch(void);
int64_t time_at_work(stopwatch since);

/* A loss is a negative gain. */
void book_gain(int64_t gain);

/* Whether a team is worth trying, for a job on which it might gain so much. */
bool can_afford_team(int64_t hope);
