#include "parallel/pages.h"

#include <stdlib.h>

fresh_pages share_pages(char *data, ptrdiff_t bytes, int team) {
    atomic_bool *claimed = data && team > 1 ? calloc(bytes / HUGE_PAGE + 2, sizeof *claimed) : NULL;
    return claimed ? (fresh_pages){data, bytes, team, claimed} : (fresh_pages){0};
}

static void fault_in(char *from, char *end) {
    /* Where pages are small, one call costs much less than a fault for each. */
    char *page = from - (uintptr_t)from % PAGE;
    if (populate_pages(page, end - page))
        return;
    /* The compiler must not see that this writes back what it has read. */
    volatile char nothing = 0;
    for (; from < end; from += PAGE)
        __atomic_fetch_or(from, nothing, __ATOMIC_RELAXED);
}

static void claim_page(const fresh_pages *pages, uintptr_t place) {
    uintptr_t start = (uintptr_t)pages->data;
    ptrdiff_t page = place / HUGE_PAGE - start / HUGE_PAGE;
    ptrdiff_t from = page * HUGE_PAGE - start % HUGE_PAGE;
    if (page < 0 || from >= pages->bytes ||
        atomic_load_explicit(&pages->claimed[page], memory_order_relaxed) ||
        atomic_exchange(&pages->claimed[page], true))
        return;
    fault_in(pages->data + larger(from, 0), pages->data + smaller(from + HUGE_PAGE, pages->bytes));
}

static uintptr_t place_of(const view *out, ptrdiff_t at) {
    return (uintptr_t)out->array.data + space_locate(out->along, at, out->slot);
}

/* The bytes from a position to the next page that its line reaches. */
static ptrdiff_t page_step(const view *out) {
    ptrdiff_t step = out->along->dims[out->along->rank - 1].stride[out->slot];
    return step < 0 ? smaller(step, -HUGE_PAGE) : larger(step, HUGE_PAGE);
}

void claim_pages(const fresh_pages *pages, const view *out, ptrdiff_t first, ptrdiff_t end) {
    if (!pages->claimed)
        return;
    uintptr_t place = place_of(out, first), last = place_of(out, end - 1);
    for (ptrdiff_t step = page_step(out); (ptrdiff_t)(last - place) / step > 0; place += step)
        claim_page(pages, place);
    claim_page(pages, place);
    claim_page(pages, last);
}

void claim_pages_ahead(const fresh_pages *pages, const view *out, ptrdiff_t at) {
    if (!pages->claimed)
        return;
    uintptr_t place = place_of(out, at);
    for (ptrdiff_t k = 0, step = page_step(out); k <= pages->team; k++)
        claim_page(pages, place + k * step);
}

void prefer_huge_pages(char *data, size_t bytes) {
    /* From the start of its page, so that realloc can still move the whole mapping. */
    size_t lead = (uintptr_t)data % PAGE;
    if (bytes >= 2 * HUGE_PAGE)
        advise_huge_pages(data - lead, lead + bytes);
}
