/*
 * A script's output as JSON Lines; docs/outputs.md gives the format.
 *
 * Actions go on writing text to `host->out`, and also hand over the values that they format. When
 * an action ends, the two become one record. Only whole lines are ever flushed, so no action can
 * put anything else in the output.
 */
#pragma once

#include "eval/host.h"
#include "probe/catalogue.h"
#include "report/view.h"

struct json_lines {
    struct catalogue *catalogue;
    struct strbuf lines;  /* not yet written */
    struct strbuf values; /* of the record that is under way */
    struct strbuf spare;
    void (*flush_text)(struct host *host);
};

/* From now on the host writes JSON Lines. */
void json_begin(struct json_lines *json, struct catalogue *catalogue, struct host *host);
void json_free(struct json_lines *json);

/* Where output that is finished goes, whether it is JSON or text. */
static inline struct strbuf *finished_output(struct host *host)
{
    return host->json ? &host->json->lines : &host->out;
}

/* The rest are for a host that has `json`. */

void json_add_value(struct host *host, struct ir_type type, bool is_place, struct datum value);
void json_add_bytes(struct host *host, const char *bytes, size_t length);
void json_add_histogram(struct host *host, const struct ir_stats *stats, const int64_t *weights);
bool json_has_record(const struct host *host);
/* Makes a line of the text and the values so far, even if there are none. */
void json_put_record(struct host *host, uint32_t probe);
/* The same, for the probe that is firing, unless there are none. */
void json_end_record(struct host *host);

void json_put_row(struct host *host, const struct view *view, const struct view_row *row);
void json_put_result(struct host *host, const struct ir_result *result);
/* `variable` may be NULL. */
void json_put_loss(struct host *host, struct ir_loss loss, const char *variable, uint64_t count);
/* `type` is "error" or "warning". */
void json_put_message(struct host *host, const char *type, const char *text, size_t length);

/* Adds the line of an error that ended the run, or kept it from starting. */
void json_add_failure(struct strbuf *out, const struct error *error);
