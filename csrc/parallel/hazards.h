/* The two ways in which libgomp can hang or end a process, and how to see them coming. */
#pragma once

#include "base/format.h"

/* libgomp waits forever for a team that a fork has left behind. Call this when the library
 * loads. */
bool may_have_lost_team(void);

/* libgomp exits if a thread cannot start. This starts and ends that many threads, and some to
 * spare. */
bool has_room_for_threads(int count);
