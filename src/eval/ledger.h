/* All that a run may lose, kind by kind and then variable by variable. */
#pragma once

#include "eval/host.h"

/* A zeroed one stands before the first. */
struct ledger_entry {
    struct ir_loss loss;
    const char *variable; /* that had no room; else NULL */
    uint64_t unsaid, total;
    size_t next;
};

/* Returns false after the last. */
bool ledger_next(const struct host *host, struct ledger_entry *entry);
void ledger_mark_said(struct host *host, const struct ledger_entry *entry);
