/* Shares out the page faults of a new result. */
#pragma once

#include <stdatomic.h>

#include "array/slice.h"
#include "base/platform.h"

/* Threads that meet on a fresh huge page would each clear one. So each page is claimed by one
 * thread, which faults it in shortly before any writes there. If all zeros, it has no pages. */
typedef struct {
    char *data;
    ptrdiff_t bytes;
    int team;
    atomic_bool *claimed; /* for each huge page */
} fresh_pages;

/* `data` may be NULL. One thread alone needs no claims. The caller frees `claimed`. */
fresh_pages share_pages(char *data, ptrdiff_t bytes, int team);

/* Faults in the unclaimed pages of the positions [first, end) of a line. Other threads may be
 * writing there. */
void claim_pages(const fresh_pages *pages, const view *out, ptrdiff_t first, ptrdiff_t end);

/* The same for the page of one position, and the next page for each thread. */
void claim_pages_ahead(const fresh_pages *pages, const view *out, ptrdiff_t at);

/* For fresh memory that will be reached all over. A small range is left as it is. */
void prefer_huge_pages(char *data, size_t bytes);
