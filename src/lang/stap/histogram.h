/* A histogram as SystemTap draws it. */
#pragma once

#include "base/strbuf.h"
#include "ir/stats.h"
#include "lang/stap/options.h"

/* `counts` has ir_bucket_count entries. */
void stap_draw_histogram(struct strbuf *out, const struct ir_stats *stats, const int64_t *counts,
                         const struct stap_limits *limits);
