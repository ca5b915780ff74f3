/* The second kind of window kernel. A holistic statistic, such as a median, has no summary of a
 * fixed size. So its kernel sees the elements themselves, one line at a time. */
#pragma once

#include "scan/window/kernels.h"
#include "scan/window/order_tree.h"

/* So many missing elements follow a line's last, and so many more results have room. */
enum { LINE_SLACK = 72 };

/* The words of scratch for so many elements, the slack included. */
INLINE ptrdiff_t scratch_for(ptrdiff_t positions) { return 10 * positions + 8192; }

/* Some windows of one line. Positions count from the first element that any of them needs. */
typedef struct {
    const word *values;
    const word *gaps; /* NaN where an element is missing */
    domain domain;
    ptrdiff_t count;  /* of windows */
    ptrdiff_t length; /* of the elements. Any later ones are beyond the run's end, and missing */
    ptrdiff_t own;    /* the position of the first window's own row */
    /* By count, window k is [k, k + size). Where the run is shorter than a window, that leaves out
     * the `trimmed` oldest places. */
    ptrdiff_t size, trimmed;
    const int64_t *starts, *stops; /* by time; else NULL */
    word *results;                 /* NaN where missing */
    word *scratch;
    const word *parameters;
    plan_report *report; /* optional */
} line_windows;

INLINE ptrdiff_t start_of(const line_windows *w, ptrdiff_t k) {
    return w->starts ? w->starts[k] : k;
}

INLINE ptrdiff_t stop_of(const line_windows *w, ptrdiff_t k) {
    return w->stops ? w->stops[k] : smaller(k + w->size, w->length);
}

/* One window, [start, stop), of one line of a stream. */
typedef struct {
    const element_ring *ring;
    ptrdiff_t line, start, stop;
    bool ends_in_gap;       /* a missing element follows those, and is the window's last */
    const order_tree *tree; /* of its values, if the kernels need one */
    const word *parameters;
} live_line;

typedef struct {
    window_kernels common;
    /* Returns whether a result has overflowed, if the CPU has flagged that any value has. */
    bool (*slide)(const line_windows *w);
    word (*live)(const live_line *w);
    ordering order; /* of a stream's tree */
} holistic_kernels;

/* Defines the holistic_kernels `name`. The rest are their fields. */
#define DEFINE_HOLISTIC(name, input_planes, ...)                                                   \
    const holistic_kernels name = {                                                                \
        {.common = {ENGINE_WINDOW, 0, &name.common.common, 0}, .inputs = input_planes},            \
        __VA_ARGS__}

/* Turns floating places into the planes of an integer result. */
INLINE void as_whole_places(planes outputs, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++) {
        bool lacks = isnan(outputs.data[i]);
        plane(outputs, LACKS)[i] = word_of(lacks);
        outputs.data[i] = word_of(lacks ? 0 : (int64_t)outputs.data[i]);
    }
}
