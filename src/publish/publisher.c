#include "publish/publisher.h"

#include <stdio.h>

#include "opt/results.h"
#include "publish/endpoint.h"
#include "publish/html.h"
#include "publish/json.h"

struct publisher {
    struct watcher watcher; /* first, so that its callbacks can find the rest */
    struct catalogue *catalogue;
    struct host *host;
    ir_result_list results;
    /* It runs at the end and for each page, and only so are shared variables on the host. */
    struct results_action {
        struct ir_action action;
        struct publisher *publisher;
    } shower;
    const struct ir_function *show;

    bool writes_json;
    struct json_lines json;

    struct page *html; /* may be NULL */
    bool has_ended;

    struct metrics *metrics;
    struct endpoint *endpoint;
    watcher_look *look;
    enum metrics_format format;
    struct strbuf *page; /* while one is being written */
};

static int show_results(const struct ir_action *action, struct host *host, const struct datum *args,
                        struct datum *unused)
{
    struct publisher *p = ((const struct results_action *)action)->publisher;
    (void)args, (void)unused;
    p->has_ended = !p->page;
    if (p->has_ended && p->html)
        html_put_results(p->html, host, &p->results);
    if (p->page)
        metrics_write(p->metrics, host, p->format, p->page);
    else if (p->writes_json)
        vec_each(result, &p->results)
            if (!(*result)->prints_itself)
                json_put_result(host, *result);
    return 0;
}

static void begin(struct watcher *watcher, struct host *host)
{
    struct publisher *p = (struct publisher *)watcher;
    p->host = host;
    if (p->writes_json)
        json_begin(&p->json, p->catalogue, host);
    if (p->metrics)
        metrics_begin(p->metrics, host);
    if (p->html)
        html_keep_totals(host, &p->results);
}

static void end(struct watcher *watcher, struct host *host)
{
    const struct publisher *p = (struct publisher *)watcher;
    if (p->html && !p->has_ended)
        page_warning(p->html, "The script did not reach its end, so it has no results.");
    if (p->html)
        html_put_losses(p->html, host);
}

static void write_page(void *owner, enum metrics_format format, struct strbuf *page)
{
    struct publisher *p = owner;
    p->format = format;
    p->page = page;
    p->look(p->host, p->show);
    p->page = NULL;
}

static uint64_t serve(struct watcher *watcher, watcher_look *look)
{
    struct publisher *p = (struct publisher *)watcher;
    if (!p->look)
        fprintf(stderr, "sonde: serving %s\n", endpoint_url(p->endpoint));
    p->look = look;
    return endpoint_serve(p->endpoint, write_page, p);
}

struct publisher *publisher_new(struct ir_program *program, struct catalogue *catalogue, bool json,
                                const char *metrics_address, struct page *html, struct error *error)
{
    struct publisher *p = arena_new(program->arena, struct publisher);
    *p = (struct publisher){{begin, serve, -1, end}, catalogue, .writes_json = json, .html = html};
    if (!json && !metrics_address && !html)
        return p;
    p->results = results_to_show(program, catalogue);
    p->shower = (struct results_action){{.run = show_results, .name = "publish"}, p};
    p->show = results_add_ending(program, &p->shower.action, &p->results);
    if (!metrics_address)
        return p;
    if (!(p->endpoint = endpoint_open(metrics_address, error)))
        return NULL;
    p->watcher.fd = endpoint_fd(p->endpoint);
    p->metrics = metrics_new(program, &p->results);
    return p;
}

void publisher_free(struct publisher *p)
{
    endpoint_close(p->endpoint);
    json_free(&p->json);
}

struct watcher *publisher_watcher(struct publisher *p)
{
    return &p->watcher;
}
