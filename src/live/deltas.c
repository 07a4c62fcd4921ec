#include "live/deltas.h"

#include "live/cells.h"
#include "live/settle.h"

/* A row that a store of zero is to remove. Until then its stamp fends off earlier stores. */
struct erasure {
    struct agg_table *table;
    struct agg_row *row;
};

typedef VEC(struct erasure) erasure_list;

static void no_room(struct host *host, const struct plan *plan, const struct ir_var *var,
                    uint64_t count)
{
    if (!(plan_use_of(plan, var) & USE_MUST_FIT)) {
        host->drops[var->id] += count;
        return;
    }
    error_at(&host->error, var->span, NULL, "array overflow: %s has room for %u elements",
             var->name, var->limit);
    if (var->remedy)
        error_hint(&host->error, "%s", var->remedy);
}

static void merge_store(struct agg_table *table, struct agg_row *row, struct datum value,
                        uint64_t stamp, erasure_list *erasures)
{
    if (stamp < *agg_stamp(table, row))
        return;
    *agg_stamp(table, row) = stamp;
    if (!agg_erases(table, value)) {
        agg_set(table, row, value);
        return;
    }
    agg_reset(table, row);
    agg_hold(table);
    vec_push(NULL, erasures, (struct erasure){table, row});
}

static void carry_out(erasure_list *erasures)
{
    vec_each(e, erasures) {
        if (!agg_is_removed(e->row) && agg_erases(e->table, agg_value(e->table, e->row)))
            agg_remove(e->table, e->row);
        agg_release(e->table);
    }
    vec_free(erasures);
}

static void merge_update(struct host *host, const struct plan *plan, const struct update *update,
                         const struct datum *fields, const char *cell, erasure_list *erasures)
{
    const struct ir_var *var = update->var;
    const int64_t *words = (const int64_t *)cell;
    struct agg_table *table = agg_table_of(host->store, var);
    int64_t times = update->op == IR_SET ? 1 : words[0];
    int64_t amount =
        update->amount ? words[update->amount / 8] : ir_arithmetic(IR_MUL, update->constant, times);
    bool is_number = update->op != IR_SET || var->type.kind == IR_INT;
    struct datum value = is_number ? (struct datum){.number = amount} : fields[var->key_count];
    struct agg_row *row = agg_insert(table, fields);
    if (!row) {
        if (update->op == IR_SAMPLE || !agg_erases(table, value))
            no_room(host, plan, var, words[0]);
    } else if (update->op == IR_INCREASE) {
        agg_increase(table, row, amount);
    } else if (update->op == IR_SAMPLE) {
        struct agg_summary summary = cell_summary(&var->stats, cell);
        uint32_t bucket = var->stats.scale == IR_SCALE_NONE ? 0 : fields[var->key_count].number;
        agg_merge(table, row, &summary, bucket, amount);
    } else {
        merge_store(table, row, value, words[CELL_STAMP / 8], erasures);
    }
}

void deltas_merge(struct host *host, const struct plan *plan, const struct sites *sites,
                  const struct strbuf *deltas, struct datum *fields)
{
    erasure_list erasures = {0};
    struct strbuf stacks = {0};
    for (size_t at = 0; at < deltas->length;) {
        const struct entry *entry = (const struct entry *)(deltas->data + at);
        const struct site *site = sites->list.items[entry->site];
        const char *cells = (const char *)entry + entry->size;
        settle_entry(host->symbolizer, site, entry, fields, &stacks);
        for (uint32_t i = 0; i < site->update_count; i++)
            merge_update(host, plan, &site->updates[i], fields, cells + site->updates[i].cell,
                         &erasures);
        at += entry->size + site->cells_size;
    }
    carry_out(&erasures);
    strbuf_free(&stacks);
}
