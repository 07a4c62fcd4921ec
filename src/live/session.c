#include "live/session.h"

#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "ebpf/generate.h"
#include "ebpf/listing.h"
#include "eval/watcher.h"
#include "ir/listing.h"
#include "live/feed.h"
#include "live/kernel.h"
#include "live/ledger.h"
#include "live/outlet.h"
#include "live/settle.h"
#include "live/signals.h"
#include "live/timers.h"
#include "live/triggers.h"
#include "live/world.h"
#include "opt/plan.h"

#define LEDGER_INTERVAL_NS NS_PER_SECOND

struct session {
    struct host host; /* first, so that its callbacks can find the rest */
    const struct session_options *options;
    struct plan plan;
    struct eval *eval;
    struct kernel *kernel; /* NULL if no handler runs there */
    timer_list timers;
    wait_list waits; /* for each target, until it ends; then for the kernel and the triggers */
    bool reader_gone;
};

static void write_part(struct session *s, size_t start, size_t end)
{
    if (!s->reader_gone)
        s->reader_gone = !outlet_write(s->options->output_fd, strbuf_text(&s->host.out) + start,
                                       end - start, &s->host.error);
}

static void flush_output(struct host *host)
{
    struct session *s = (struct session *)host;
    size_t written = 0, count = host->errands.count, length = host->out.length;
    host->errands.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct host_errand *errand = host->errands.items[i];
        if (errand->after > written && errand->after <= length) {
            write_part(s, written, errand->after);
            written = errand->after;
        }
        errand->run(errand);
    }
    write_part(s, written, length);
    host->out.length = 0;
}

static bool goes_on(const struct session *s)
{
    return !s->host.stopped && !s->host.error.set && !s->reader_gone && !signals_came();
}

static uint64_t present_ns(const struct session *s)
{
    return s->options->feed ? s->options->feed->now_ns : clock_ns(CLOCK_MONOTONIC);
}

static void run_handler(struct session *s, const struct handler *handler)
{
    s->host.event =
        (struct host_event){handler->probes.items[0]->id, sched_getcpu(), present_ns(s)};
    if (s->options->feed)
        s->options->feed->run_handler(s->options->feed, handler);
    else if (s->kernel)
        kernel_run_on_host(s->kernel, handler->function);
    else
        eval_run(s->eval, handler->function, NULL);
    if (handler->hook != HOOK_BEGIN)
        s->host.flush(&s->host);
}

static void run_hook(struct session *s, enum probe_hook hook)
{
    vec_each(handler, &s->plan.handlers)
        if (handler->hook == hook && !s->host.error.set)
            run_handler(s, handler);
}

/* Waits for news until `until_ns`. Returns false once the last target has ended. */
static bool wait_until(struct session *s, uint64_t until_ns)
{
    if (s->options->feed)
        return s->options->feed->advance(s->options->feed, until_ns);
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    signals_poll(s->waits.items, s->waits.count, until_ns > now_ns ? until_ns - now_ns : 0);
    size_t running = 0;
    for (size_t i = 0; i < s->options->target_count; i++) {
        if (s->waits.items[i].revents)
            s->waits.items[i].fd = -1;
        running += s->waits.items[i].fd >= 0;
    }
    return running || !s->options->target_count;
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static void report_losses(struct session *s)
{
    if (s->kernel)
        kernel_count_losses(s->kernel);
    ledger_report(&s->host);
}

static void release(struct session *s)
{
    if (s->kernel)
        kernel_arm(s->kernel);
    /* Whoever sees what BEGIN has printed may count on the probes. */
    s->host.flush(&s->host);
    for (size_t i = 0; i < s->options->target_count; i++) {
        target_release(s->options->targets[i], &s->host.error);
        vec_push(NULL, &s->waits, (struct pollfd){target_fd(s->options->targets[i]), POLLIN, 0});
    }
    if (s->options->watcher)
        vec_push(NULL, &s->waits, (struct pollfd){s->options->watcher->fd, POLLIN, 0});
    if (s->kernel) {
        vec_push(NULL, &s->waits, (struct pollfd){kernel_fd(s->kernel), POLLIN, 0});
        vec_push(NULL, &s->waits, (struct pollfd){kernel_news_fd(s->kernel), POLLIN, 0});
        vec_push(NULL, &s->waits, (struct pollfd){kernel_late_fd(s->kernel), POLLIN, 0});
    }
}

static void look(struct host *host, const struct ir_function *function)
{
    struct session *s = (struct session *)host;
    if (!s->kernel) {
        eval_run(s->eval, function, NULL);
        return;
    }
    kernel_collect(s->kernel, true);
    kernel_count_losses(s->kernel);
    kernel_run_on_host(s->kernel, function);
}

/* Returns by when it must be served again. */
static uint64_t serve_watcher(struct session *s)
{
    struct watcher *watcher = s->options->watcher;
    if (!watcher || watcher->fd < 0)
        return UINT64_MAX;
    uint64_t patience_ns = watcher->serve(watcher, look);
    return present_ns(s) + patience_ns;
}

static void follow_cpus(struct session *s)
{
    kernel_follow_cpus(s->kernel);
    vec_last(&s->waits).fd = kernel_late_fd(s->kernel);
}

static void answer_trigger(struct session *s, const struct pollfd *polled)
{
    const struct handler *handler = triggers_take(&s->plan, polled, &s->host.error);
    if (!handler)
        return;
    if ((!s->kernel || kernel_collect(s->kernel, true)) && goes_on(s))
        run_handler(s, handler);
    trigger_of(handler)->finish(trigger_of(handler));
}

static void trace(struct session *s)
{
    uint64_t now_ns = present_ns(s);
    uint64_t end_ns = s->options->time_limit_ns ? now_ns + s->options->time_limit_ns : UINT64_MAX;
    uint64_t ledger_ns = s->options->feed ? UINT64_MAX : now_ns + LEDGER_INTERVAL_NS;
    size_t first_trigger = s->waits.count;
    timers_start(&s->timers, &s->plan, now_ns);
    for (bool alive = true; alive && goes_on(s) && now_ns < end_ns;) {
        struct timer *timer = timers_next(&s->timers);
        triggers_watch(&s->plan, &s->waits);
        uint64_t until_ns = earlier(earlier(end_ns, ledger_ns), serve_watcher(s));
        alive = wait_until(s, earlier(until_ns, timer ? timer->due_ns : end_ns));
        now_ns = present_ns(s);
        bool due = timer && timer->due_ns <= now_ns;
        if (s->kernel && !kernel_collect(s->kernel, due))
            return;
        if (due && goes_on(s)) {
            s->host.losses[IR_LOSS_TICK] += timer_advance(timer, now_ns);
            run_handler(s, timer->handler);
        }
        if (s->waits.count > first_trigger)
            answer_trigger(s, &s->waits.items[first_trigger]);
        s->waits.count = first_trigger;
        if (ledger_ns <= now_ns) {
            if (s->kernel)
                follow_cpus(s);
            report_losses(s);
            ledger_ns = now_ns + LEDGER_INTERVAL_NS;
        }
    }
}

static void run(struct session *s, struct session_result *result)
{
    s->host.is_beginning = true;
    run_hook(s, HOOK_BEGIN);
    s->host.is_beginning = false;
    if (goes_on(s)) {
        release(s);
        trace(s);
    }
    s->host.flush(&s->host);
    result->interrupted = s->host.signalled = signals_came();
    signals_forgive();
    if (s->kernel)
        kernel_finish(s->kernel);
    s->host.ending = true;
    run_hook(s, HOOK_END);
    s->host.flush(&s->host);
    if (s->options->feed)
        s->options->feed->finish(s->options->feed);
    report_losses(s);
    if (s->kernel)
        kernel_explain_end(s->kernel);
    result->stopped = s->host.stopped;
    result->status = s->host.status;
}

/* Generates the code for its errors and its listing. */
static int compile(const struct plan *plan, const struct session_options *options,
                   struct error *error)
{
    struct strbuf listing = {0};
    struct ebpf_image image = {0};
    if (plan_needs_kernel(plan))
        ebpf_generate(&image, plan, (struct ebpf_options){options->buffer_bytes, false}, error);
    if (options->list_code) {
        ir_list_program(&listing, plan->program);
        vec_each(program, &image.programs) {
            strbuf_puts(&listing, "\nin the kernel: ");
            ir_list_function(&listing, program->handler->function);
            ebpf_list(&listing, &program->code);
        }
        fputs(strbuf_text(&listing), stderr);
    }
    ebpf_image_free(&image);
    strbuf_free(&listing);
    return error->set ? -1 : 0;
}

int session_run(struct ir_program *program, struct catalogue *catalogue,
                const struct session_options *options, struct session_result *result,
                struct error *error)
{
    struct session s = {.options = options};
    *result = (struct session_result){0};
    if ((options->feed ? options->feed->plan(options->feed, &s.plan, program, error)
                       : plan_make(&s.plan, program, catalogue, error)) < 0)
        return -1;
    if ((options->list_code || options->compile_only) && compile(&s.plan, options, error) < 0)
        return -1;
    if (options->compile_only)
        return 0;

    s.host = (struct host){
        .program = program,
        .store = agg_store_new(program),
        .world = world_new(catalogue, &s.host.error),
        .symbolizer = symbolizer_new(catalogue_kallsyms(catalogue)),
        .escapes = isatty(options->output_fd),
        .flush = flush_output,
        .losses = arena_array(program->arena, uint64_t, program->losses.count),
        .drops = arena_array(program->arena, uint64_t, program->vars.count),
        .said = arena_array(program->arena, uint64_t, program->losses.count + program->vars.count),
        .interrupted = signals_impatience(),
    };
    settle_keys(s.host.store, s.host.symbolizer);
    if (options->watcher)
        options->watcher->begin(options->watcher, &s.host);
    s.eval = eval_new(&s.host);
    signals_catch();
    if (plan_needs_kernel(&s.plan))
        s.kernel = kernel_open(&s.plan, &s.host, s.eval, options);
    if (options->feed)
        options->feed->start(options->feed, &s.host, s.eval);
    if (!s.host.error.set && triggers_open(&s.plan, &s.host.error) == 0)
        run(&s, result);
    triggers_close(&s.plan);
    if (s.kernel)
        kernel_close(s.kernel);
    if (options->watcher)
        options->watcher->end(options->watcher, &s.host);
    signals_release();

    eval_free(s.eval);
    world_free(s.host.world);
    symbolizer_free(s.host.symbolizer);
    agg_store_free(s.host.store);
    strbuf_free(&s.host.out);
    vec_free(&s.timers);
    vec_free(&s.waits);
    if (s.host.error.set)
        *error = s.host.error;
    return s.host.error.set ? -1 : 0;
}
