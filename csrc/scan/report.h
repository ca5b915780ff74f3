/* The choices that an engine made, by name, so that tests can see which paths are taken. */
#pragma once

#include <stdatomic.h>

#include "base/format.h"

enum { MAX_FACTS = 1024 };

/* Facts of one name add up, so each thread may give its own. */
typedef struct {
    atomic_int count;
    struct {
        const char *name;
        ptrdiff_t value;
    } facts[MAX_FACTS];
} plan_report;

#define REPORT(report, record, field) add_fact(report, #field, (record).field)

INLINE void add_fact(plan_report *report, const char *name, ptrdiff_t value) {
    int place = report->count++;
    if (place < MAX_FACTS) {
        report->facts[place].name = name;
        report->facts[place].value = value;
    }
}
