#include "live/ledger.h"

#include <inttypes.h>
#include <stdio.h>

#include "eval/ledger.h"
#include "publish/json.h"

static void say(struct host *host, const struct ledger_entry *entry)
{
    const char *remedy = entry->loss.remedy;
    if (host->json)
        json_put_loss(host, entry->loss, entry->variable, entry->unsaid);
    host->flush(host);
    fprintf(stderr, "sonde: %" PRIu64 " %s%s%s%s%s\n", entry->unsaid, entry->loss.what,
            entry->variable ? " in " : "", entry->variable ? entry->variable : "",
            remedy ? "; " : "", remedy ? remedy : "");
}

void ledger_report(struct host *host)
{
    for (struct ledger_entry entry = {0}; ledger_next(host, &entry);) {
        if (entry.unsaid)
            say(host, &entry);
        ledger_mark_said(host, &entry);
    }
}
