#include "eval/ledger.h"

static uint64_t *unsaid_at(const struct host *host, size_t index)
{
    size_t kinds = host->program->losses.count;
    return index < kinds ? &host->losses[index] : &host->drops[index - kinds];
}

bool ledger_next(const struct host *host, struct ledger_entry *entry)
{
    const struct ir_program *program = host->program;
    while (entry->next < program->losses.count && !program->losses.items[entry->next].name)
        entry->next++;
    size_t index = entry->next++;
    if (index >= program->losses.count + program->vars.count)
        return false;
    if (index < program->losses.count) {
        entry->loss = program->losses.items[index];
    } else {
        const struct ir_var *var = program->vars.items[index - program->losses.count];
        entry->loss =
            (struct ir_loss){"elements", "elements dropped: there was no room", var->remedy};
        entry->variable = var->name;
    }
    entry->unsaid = *unsaid_at(host, index);
    entry->total = entry->unsaid + host->said[index];
    return true;
}

void ledger_mark_said(struct host *host, const struct ledger_entry *entry)
{
    host->said[entry->next - 1] = entry->total;
    *unsaid_at(host, entry->next - 1) = 0;
}
