/* Windows in a stream. A chunk's elements go into the job's tracks one by one, and each gets the
 * result that the track then shows.
 *
 * The window engine is quicker for a chunk that is much longer than its windows. It takes the chunk
 * as if nothing had come before. Only each group's head then goes through its track, since those
 * windows reach into earlier pushes; and its tail, which later windows will need. */
#pragma once

#include "scan/window/track.h"

extern const scan_engine live_engine;
