/* The two ways in which libgomp loses a process, and how to see them coming. */
#pragma once

#include "base/format.h"

/* It waits forever for a team that a fork has left behind. To be asked when this library loads. */
bool may_have_lost_team(void);

/* It exits if a thread cannot start. This tries, and with many to spare. */
bool has_room_for_threads(int count);
