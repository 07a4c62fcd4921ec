#include "publish/json.h"

#include "report/text.h"

enum {
    FLUSH_BYTES = 64 * 1024
};

static void swap(struct strbuf *a, struct strbuf *b)
{
    struct strbuf was = *a;
    *a = *b;
    *b = was;
}

static void flush_lines(struct host *host)
{
    swap(&host->out, &host->json->lines);
    host->json->flush_text(host);
    swap(&host->out, &host->json->lines);
}

void json_begin(struct json_lines *json, struct catalogue *catalogue, struct host *host)
{
    *json = (struct json_lines){.catalogue = catalogue, .flush_text = host->flush};
    host->json = json;
    host->flush = flush_lines;
    host->after_action = json_end_record;
    host->escapes = false;
}

void json_free(struct json_lines *json)
{
    strbuf_free(&json->lines);
    strbuf_free(&json->values);
    strbuf_free(&json->spare);
}

/* Starts a member or an element, with a comma unless it is the first. */
static void next(struct strbuf *out, const char *name)
{
    if (out->length && out->data[out->length - 1] != '{' && out->data[out->length - 1] != '[')
        strbuf_putc(out, ',');
    if (!name)
        return;
    strbuf_putc(out, '"');
    strbuf_puts(out, name);
    strbuf_add(out, "\":", 2);
}

static void put_number(struct strbuf *out, const char *name, int64_t number)
{
    next(out, name);
    text_signed(out, number);
}

static void put_text(struct strbuf *out, const char *name, const char *text)
{
    if (!text || !*text)
        return;
    next(out, name);
    text_json(out, text, strlen(text));
}

static void open_line(struct strbuf *out, const char *type)
{
    strbuf_putc(out, '{');
    put_text(out, "type", type);
}

static struct strbuf *begin_line(struct host *host, const char *type)
{
    struct strbuf *out = &host->json->lines;
    open_line(out, type);
    put_number(out, "time", (int64_t)host->event.time_ns);
    return out;
}

static void end_line(struct host *host)
{
    strbuf_add(&host->json->lines, "}\n", 2);
    if (host->json->lines.length >= FLUSH_BYTES)
        host->flush(host);
}

static void add_stack(struct host *host, struct strbuf *out, struct frames frames)
{
    struct strbuf *name = &host->json->spare;
    strbuf_putc(out, '[');
    for (size_t i = 0; i < frames.count; i++) {
        name->length = 0;
        view_add_place(name, symbolizer_name(host->symbolizer, frames.words[i * frames.stride]),
                       IR_ITSELF);
        put_text(out, NULL, strbuf_text(name));
    }
    put_text(out, NULL, frames.incomplete ? INCOMPLETE_NAME : NULL);
    strbuf_putc(out, ']');
}

static void put_value(struct host *host, struct strbuf *out, const char *name,
                      const struct view_value *value)
{
    next(out, name);
    switch (value->kind) {
    case VIEW_SIGNED:
        text_signed(out, value->number);
        break;
    case VIEW_UNSIGNED:
        text_unsigned(out, value->number);
        break;
    case VIEW_TEXT:
        text_json(out, value->bytes, value->length);
        break;
    case VIEW_BYTES:
        strbuf_puts(out, "{\"hex\":\"");
        text_hex_bytes(out, value->bytes, value->length);
        strbuf_puts(out, "\"}");
        break;
    case VIEW_STACK:
        add_stack(host, out, value->frames);
    }
}

static void put_buckets(struct strbuf *out, const view_buckets *buckets, int64_t divisor)
{
    next(out, "buckets");
    strbuf_putc(out, '[');
    vec_each(bucket, buckets) {
        next(out, NULL);
        strbuf_putc(out, '{');
        put_number(out, "min", bucket->least);
        put_number(out, "max", bucket->most);
        put_number(out, "count", ir_arithmetic(IR_SDIV, bucket->count, divisor));
        strbuf_putc(out, '}');
    }
    strbuf_putc(out, ']');
}

void json_add_value(struct host *host, struct ir_type type, bool is_place, struct datum value)
{
    struct arena arena = {0};
    struct view_value resolved = view_resolve(&arena, host->symbolizer, type, is_place, value);
    put_value(host, &host->json->values, NULL, &resolved);
    arena_free(&arena);
}

void json_add_bytes(struct host *host, const char *bytes, size_t length)
{
    put_value(host, &host->json->values, NULL,
              &(struct view_value){VIEW_BYTES, .bytes = bytes, .length = length});
}

void json_add_histogram(struct host *host, const struct ir_stats *stats, const int64_t *weights)
{
    struct strbuf *out = &host->json->values;
    view_buckets buckets = {0};
    view_add_buckets(&buckets, stats, weights);
    next(out, NULL);
    strbuf_putc(out, '{');
    put_buckets(out, &buckets, 1);
    strbuf_putc(out, '}');
    vec_free(&buckets);
}

static const char *probe_name(struct json_lines *json, uint32_t id)
{
    const struct probe *probe = catalogue_probe(json->catalogue, id);
    const char *parts[] = {probe->provider, probe->module, probe->function, probe->name};
    json->spare.length = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        strbuf_add(&json->spare, ":", i > 0);
        strbuf_puts(&json->spare, parts[i]);
    }
    return strbuf_text(&json->spare);
}

void json_put_record(struct host *host, uint32_t probe)
{
    struct strbuf *values = &host->json->values;
    struct strbuf *out = begin_line(host, "record");
    put_number(out, "cpu", host->event.cpu);
    put_text(out, "probe", probe_name(host->json, probe));
    next(out, "text");
    text_json(out, strbuf_text(&host->out), host->out.length);
    next(out, "values");
    strbuf_putc(out, '[');
    strbuf_add(out, values->data, values->length);
    strbuf_putc(out, ']');
    host->out.length = values->length = 0;
    end_line(host);
}

bool json_has_record(const struct host *host)
{
    return host->out.length || host->json->values.length;
}

void json_end_record(struct host *host)
{
    if (json_has_record(host))
        json_put_record(host, host->event.probe);
}

static void put_parts(struct strbuf *out, unsigned parts, const struct agg_summary *summary)
{
    if (parts & IR_PART_SUM)
        put_number(out, "sum", summary->sum);
    if (parts & IR_PART_MIN && summary->count)
        put_number(out, "min", summary->min);
    if (parts & IR_PART_MAX && summary->count)
        put_number(out, "max", summary->max);
}

void json_put_row(struct host *host, const struct view *view, const struct view_row *row)
{
    const struct ir_result *result = view->result;
    json_end_record(host);
    struct strbuf *out = begin_line(host, "aggregation");
    next(out, "name");
    text_json(out, view->name, strlen(view->name));
    put_text(out, "measure", view_measure_name(result->measure));
    next(out, "keys");
    strbuf_putc(out, '{');
    for (uint32_t i = 0; i < view->key_count; i++)
        put_value(host, out, view->key_names[i], &row->keys[i]);
    strbuf_putc(out, '}');
    put_number(out, "value", ir_arithmetic(IR_SDIV, row->value, view->divisor));
    if (view->divisor != 1)
        put_number(out, "divisor", view->divisor);
    if (result->measure == IR_MEASURE_SAMPLES)
        put_parts(out, result->var->stats.parts, &row->summary);
    if (result->var->stats.scale != IR_SCALE_NONE)
        put_buckets(out, &row->buckets, view->divisor);
    end_line(host);
}

void json_put_result(struct host *host, const struct ir_result *result)
{
    struct view view;
    view_open(&view, result, agg_table_of(host->store, result->var), host->symbolizer);
    for (const struct view_row *row; (row = view_next(&view));)
        json_put_row(host, &view, row);
    view_close(&view);
}

void json_put_loss(struct host *host, struct ir_loss loss, const char *variable, uint64_t count)
{
    struct strbuf *out = &host->json->lines;
    open_line(out, "loss");
    put_text(out, "kind", loss.name);
    put_text(out, "variable", variable);
    put_number(out, "count", (int64_t)count);
    put_text(out, "message", loss.what);
    put_text(out, "hint", loss.remedy);
    end_line(host);
}

void json_put_message(struct host *host, const char *type, const char *text, size_t length)
{
    struct strbuf *out = begin_line(host, type);
    next(out, "message");
    text_json(out, text, length);
    end_line(host);
}

void json_add_failure(struct strbuf *out, const struct error *error)
{
    open_line(out, "failure");
    put_text(out, "message", error->message);
    put_text(out, "hint", error->hint);
    if (error->span.source) {
        struct position position = span_position(error->span);
        put_text(out, "file", error->span.source->name);
        put_number(out, "line", position.line);
        put_number(out, "column", position.column);
    }
    strbuf_puts(out, "}\n");
}
