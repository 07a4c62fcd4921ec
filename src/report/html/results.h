/* A script's result in a page: as a table, as histograms, or as a flame graph of its stacks. */
#pragma once

#include "report/html/page.h"
#include "report/view.h"

/* It takes no more than the page's `table_bytes` in all. */
void page_result(struct page *page, const struct ir_result *result, struct agg_table *rows,
                 struct symbolizer *symbolizer);
