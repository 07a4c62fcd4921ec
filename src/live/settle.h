/* Gives the stacks and places that come from the kernel the form in which equal ones are alike. */
#pragma once

#include "agg/store.h"
#include "ebpf/site.h"
#include "sym/symbolizer.h"

/* Unpacks an entry as site_unpack does. Its stacks are kept in `room`, until the next call. */
void settle_entry(struct symbolizer *symbolizer, const struct site *site, const struct entry *entry,
                  struct datum *fields, struct strbuf *room);

/* Has the store keep one row for each function or module. */
void settle_keys(struct agg_store *store, struct symbolizer *symbolizer);
