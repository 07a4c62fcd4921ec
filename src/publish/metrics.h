/* A script's results and its losses as metrics; docs/outputs.md says which becomes what. */
#pragma once

#include "eval/host.h"

enum metrics_format {
    METRICS_PROMETHEUS, /* the text format 0.0.4 */
    METRICS_OPEN,       /* OpenMetrics 1.0 */
    METRICS_FORMATS,
};

struct metrics;

/* Comes before plan_make, as it has histograms keep their sums. It lives in the program's arena. */
struct metrics *metrics_new(struct ir_program *program, const ir_result_list *results);
/* Comes before the first handler. */
void metrics_begin(const struct metrics *metrics, struct host *host);
void metrics_write(const struct metrics *metrics, struct host *host, enum metrics_format format,
                   struct strbuf *out);
