/* Adds the kernel's deltas to the host's totals. */
#pragma once

#include "ebpf/site.h"
#include "eval/host.h"
#include "opt/plan.h"

/* `deltas` are entries, each followed by its cells. `fields` has room for those of any site. */
void deltas_merge(struct host *host, const struct plan *plan, const struct sites *sites,
                  const struct strbuf *deltas, struct datum *fields);
