#include "live/ledger.h"

#include <inttypes.h>
#include <stdio.h>

static void say(struct host *host, uint64_t *count, const char *what, const char *name,
                const char *remedy)
{
    if (!*count)
        return;
    host->flush(host);
    fprintf(stderr, "sonde: %" PRIu64 " %s%s%s%s\n", *count, what, name, remedy ? "; " : "",
            remedy ? remedy : "");
    *count = 0;
}

void ledger_report(struct host *host)
{
    const struct ir_program *program = host->program;
    for (size_t i = 0; i < program->losses.count; i++)
        say(host, &host->losses[i], program->losses.items[i].what, "",
            program->losses.items[i].remedy);
    vec_each(var, &program->vars)
        say(host, &host->drops[(*var)->id], "elements dropped: there was no room in ", (*var)->name,
            (*var)->remedy);
}
