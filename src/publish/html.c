#include "publish/html.h"

#include "agg/totals.h"
#include "eval/ledger.h"
#include "opt/results.h"
#include "report/html/results.h"

enum {
    RESULTS_BYTES = 16 * 1000 * 1000
};

/* Any other array holds a state, whose past values are not to be added up. */
static bool has_totals(const struct host *host, const struct ir_result *result)
{
    return result->var->type.kind == IR_STATS ||
           (result->var->home != IR_HOME_SHARED && result_only_grows(host->program, result));
}

void html_keep_totals(struct host *host, const ir_result_list *results)
{
    vec_each(result, results)
        if (has_totals(host, *result))
            agg_keep_totals(agg_table_of(host->store, (*result)->var), 0);
}

void html_put_results(struct page *page, struct host *host, const ir_result_list *results)
{
    if (!results->count)
        page_warning(page, "The script has no aggregations.");
    vec_each(item, results) {
        const struct ir_result *result = *item;
        struct agg_table *table = agg_table_of(host->store, result->var);
        if (has_totals(host, result) &&
            (result->var->type.kind == IR_STATS || !agg_has_fallen(table))) {
            struct agg_totals totals = agg_totals(table);
            if (agg_count(totals.rest))
                page_warning(page, "%s has only the keys that --metrics had room for.",
                             result->name);
            table = totals.rows;
        }
        page->table_bytes = RESULTS_BYTES / (results->count < 4 ? 4 : results->count);
        page_result(page, result, table, host->symbolizer);
    }
}

void html_put_losses(struct page *page, const struct host *host)
{
    for (struct ledger_entry entry = {0}; ledger_next(host, &entry);)
        if (entry.total)
            page_warning(page, "%llu %s%s%s.", (unsigned long long)entry.total, entry.loss.what,
                         entry.variable ? " in " : "", entry.variable ? entry.variable : "");
}
