/* Takes the page faults of a new result where they cost least. */
#pragma once

#include "base/format.h"

enum { PAGE = 4 << 10, HUGE_PAGE = 2 << 20 };

/* Faults in the pages of a range that other threads may be writing, and changes nothing. */
void touch_range(char *data, ptrdiff_t bytes, bool downward);

/* Faults in a new array's pages, each thread its own part. Threads that meet on a fresh huge
 * page would each clear one. */
void touch_pages(char *data, ptrdiff_t bytes, int team);

/* For fresh memory that will be reached all over. A small range is left as it is. */
void prefer_huge_pages(char *data, size_t bytes);
