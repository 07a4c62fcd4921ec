/* Combines, sorts and prints the table of locks. */
#pragma once

#include "analysis/locks.h"
#include "base/error.h"
#include "base/strbuf.h"
#include "report/html/page.h"

/* What a row stands for. */
enum lock_view {
    LOCKS_BY_INSTANCE,
    LOCKS_BY_CLASS,
    LOCKS_BY_THREAD,
    LOCKS_BY_CALLER,
    LOCKS_BY_STACK,
};

/* The texts are lists with commas, or NULL for the default. */
struct lock_report {
    enum lock_view view;
    const char *fields, *keys;
    const char *names, *types; /* shell patterns */
    size_t most;
    bool json;
};

/* Refuses a field or key that there is not. */
int lock_report_check(const struct lock_report *report, struct error *error);
/* Whether it shows callers or stacks. */
bool lock_report_has_stacks(const struct lock_report *report);
void lock_report_print(struct strbuf *out, const struct lock_report *report, struct locks *locks);
/* The same tables, in a page. The second adds a flame graph, for a page of their own. */
void lock_report_tables(struct page *page, const struct lock_report *report, struct locks *locks);
void lock_report_page(struct page *page, const struct lock_report *report, struct locks *locks);
