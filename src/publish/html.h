/* A script's results as a page, when its run is over. */
#pragma once

#include "eval/host.h"
#include "report/html/page.h"

/* Before the first handler. The page has the totals of the whole run, whatever is cleared. */
void html_keep_totals(struct host *host, const ir_result_list *results);
/* After END. */
void html_put_results(struct page *page, struct host *host, const ir_result_list *results);
/* After the last loss has been counted. */
void html_put_losses(struct page *page, const struct host *host);
