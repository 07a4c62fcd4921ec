/* From events to firings. */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "probe/recorded.h"
#include "replay/replayer.h"
#include "report/text.h"
#include "sym/kallsyms.h"

enum {
    EVENTS_IN_A_TURN = 1 << 14 /* after these, the session looks for signals */
};

struct listener *listener_of(struct replay *r, const struct event_class *class)
{
    while (r->listeners.count <= class->index)
        vec_push(r->arena, &r->listeners, (struct listener){0});
    return &r->listeners.items[class->index];
}

const struct event_class *replay_class(const struct replay *r, const char *pattern)
{
    vec_each(class, &r->classes)
        if (fnmatch(pattern, (*class)->name, FNM_EXTMATCH) == 0)
            return *class;
    return NULL;
}

void replay_count(struct replay *r, enum replay_loss loss)
{
    r->host->losses[r->first_loss + loss]++;
}

void replay_hear_loss(struct replay *r, struct listener *listener)
{
    const struct event_class *class = r->event->class;
    struct value name = event_field_or_none(r->event, field_by_names(class, "name"));
    size_t kind = r->first_loss + LOST_OTHERS;
    (void)listener;
    for (size_t i = 0; i < r->first_loss && name.type->kind == FIELD_TEXT; i++) {
        const char *own = r->plan.program->losses.items[i].name;
        kind = strlen(own) == name.count && memcmp(own, name.bytes, name.count) == 0 ? i : kind;
    }
    r->host->losses[kind] += event_field_or_none(r->event, field_by_names(class, "count")).number;
}

struct task *running_task(struct replay *r)
{
    if (!r->task)
        r->task = tasks_current(&r->tasks, r->event->cpu);
    return r->task = r->task ? r->task : r->nobody;
}

static void run(struct replay *r, const struct ir_function *function)
{
    r->unknowns = 0;
    eval_run(r->eval, function, NULL);
    r->unknowns |= r->host->gives_up << LOST_FIRINGS;
    for (int loss = 0; r->unknowns >> loss; loss++)
        if (r->unknowns >> loss & 1)
            replay_count(r, loss);
}

static bool goes_on(const struct replay *r)
{
    return !r->host->stopped && !r->host->error.set;
}

void replay_fire(struct replay *r, const struct binding *binding)
{
    struct task *task = running_task(r);
    if ((!goes_on(r) && !r->host->ending) ||
        (binding->pid && binding->pid != tasks_pid(&r->tasks, task)))
        return;
    r->supplies = binding->supplies;
    r->host->event = (struct host_event){binding->wanted->probe->id, r->event->cpu,
                                         r->time_ns - r->facts->boot_ns};
    run(r, binding->wanted->routine->handler.function);
}

static void fire_all(struct replay *r, const struct listener *listener, bool is_after_switch)
{
    r->task = NULL;
    vec_each(binding, &listener->bindings)
        if (binding->is_after_switch == is_after_switch)
            replay_fire(r, binding);
}

/* Any thread may have run there, so what any has noted may have been answered unseen. */
static void pass_gap(struct replay *r, const struct event *event)
{
    size_t cpu = tasks_cpu(&r->tasks, event->cpu) - r->tasks.cpus.items;
    while (r->gaps.count <= cpu)
        vec_push(r->arena, &r->gaps, (struct gaps){0});
    struct gaps *gaps = &r->gaps.items[cpu];
    if (!gaps->count++)
        gaps->from_ns = event_loss_field(
            event, LOSS_SINCE,
            r->tasks.cpus.items[cpu].last_ns ? r->tasks.cpus.items[cpu].last_ns : event->time_ns);
    gaps->to_ns = event->time_ns;
    gaps->events += event_loss_field(event, LOSS_EVENTS, 0);
    gaps->uncounted += !event_loss_field(event, LOSS_EVENTS, 0);
    r->host->losses[r->first_loss + LOST_EVENTS] += event_loss_field(event, LOSS_EVENTS, 0);
    r->gap_count++;
    r->log.count = 0;
    locals_clear(r);
}

void replay_step(struct replay *r)
{
    const struct event *event = r->event = r->next;
    const struct listener *listener = listener_of(r, event->class);
    r->time_ns = event->time_ns;
    r->task = NULL;
    if (event->class->role == EVENT_LOSS)
        pass_gap(r, event);
    if (!r->manifest)
        tasks_enter(&r->tasks, event);
    if (r->names_places)
        frames_take(&r->frames, event, &(uint64_t){0});
    if (listener->hear)
        listener->hear(r, (struct listener *)listener);
    if (listener->bindings.count)
        fire_all(r, listener, false);
    if (!r->manifest)
        tasks_leave(&r->tasks, event);
    if (listener->has_late_bindings)
        fire_all(r, listener, true);
    r->next = trace_next(r->trace);
}

/* The clock stands still for an event that comes a little late. */
static uint64_t clock_at(const struct replay *r, const struct event *event)
{
    int64_t since_boot_ns = ir_arithmetic(IR_SUB, event->time_ns, r->facts->boot_ns);
    return event->class->role != EVENT_ASIDE && since_boot_ns > (int64_t)r->feed.now_ns
               ? (uint64_t)since_boot_ns
               : r->feed.now_ns;
}

/* A timer that looks at what is running: on every CPU, or on the first. */
static void sample(struct replay *r, struct timer *timer)
{
    static const supply_list NONE;
    const struct handler *handler = timer->handler;
    uint32_t count = handler->hook == HOOK_PROFILE ? tasks_hindsight(&r->tasks)->cpu_count : 1;
    r->time_ns = ir_arithmetic(IR_ADD, (int64_t)timer->due_ns, r->facts->boot_ns);
    r->supplies = &NONE;
    for (uint32_t cpu = 0; cpu < count && goes_on(r); cpu++) {
        r->task = tasks_current(&r->tasks, (int32_t)cpu);
        r->host->event = (struct host_event){handler->probes.items[0]->id, cpu, timer->due_ns};
        if (r->facts->follows_threads && handler->hook == HOOK_PROFILE &&
            !(r->task && r->task->is_followed))
            continue;
        if (!r->task || (r->facts->follows_threads && !r->task->is_followed))
            r->task = r->nobody;
        run(r, handler->function);
    }
    r->feed.now_ns = timer->due_ns;
    timer_advance(timer, timer->due_ns);
}

static bool advance(struct feed *feed, uint64_t until_ns)
{
    struct replay *r = (struct replay *)feed;
    locals_sweep(r);
    for (int turn = 0; turn < EVENTS_IN_A_TURN && r->next && goes_on(r); turn++) {
        uint64_t next_ns = clock_at(r, r->next);
        struct timer *timer = r->samplers.count ? timers_next(&r->samplers) : NULL;
        if (timer && timer->due_ns <= next_ns && timer->due_ns <= until_ns) {
            sample(r, timer);
        } else if (next_ns >= until_ns) {
            feed->now_ns = until_ns;
            return true;
        } else if (r->next->class == r->end_class) {
            feed->now_ns = next_ns;
            return false;
        } else {
            feed->now_ns = next_ns;
            replay_step(r);
        }
    }
    return r->next;
}

static void run_handler(struct feed *feed, const struct handler *handler)
{
    struct replay *r = (struct replay *)feed;
    if (r->manifest && firings_run_moment(r, handler->probes.items[0]))
        return;
    r->task = r->self;
    r->supplies = NULL;
    r->log.count = 0;
    r->time_ns = ir_arithmetic(IR_ADD, (int64_t)feed->now_ns, r->facts->boot_ns);
    r->host->event.cpu = 0;
    run(r, handler->function);
}

static void start(struct feed *feed, struct host *host, struct eval *eval)
{
    struct replay *r = (struct replay *)feed;
    struct datum name;
    r->host = host;
    r->eval = eval;
    host->world->context(host->world, IR_CTX_COMM, 0, &name);
    r->self = tasks_invent(&r->tasks, gettid(), getpid(), name.bytes);
    r->nobody = tasks_invent(&r->tasks, UNKNOWN_ID, UNKNOWN_ID, NULL);
    r->frames = (struct frame_reader){catalogue_kallsyms(r->catalogue),
                                      .symbolizer = host->symbolizer, .borrows_symbolizer = true};
    world_install(r);
    while (r->next && r->next->class->role == EVENT_ASIDE)
        replay_step(r);
    feed->now_ns = r->next ? clock_at(r, r->next) : 0;
    vec_each(timer, &r->samplers)
        timer->due_ns = feed->now_ns + timer->interval_ns;
}

/* Times are as `sonde dump` gives them. */
static void report_gaps(const struct replay *r)
{
    struct strbuf line = {0};
    vec_each(gaps, &r->gaps) {
        if (!gaps->count)
            continue;
        strbuf_printf(&line, "sonde: CPU %td has %" PRIu64 " gap%s from ", gaps - r->gaps.items,
                      gaps->count, gaps->count == 1 ? "" : "s");
        text_seconds(&line, gaps->from_ns);
        strbuf_puts(&line, " to ");
        text_seconds(&line, gaps->to_ns);
        if (gaps->events)
            strbuf_printf(&line, ", of %s%" PRIu64 " events\n", gaps->uncounted ? "over " : "",
                          gaps->events);
        else
            strbuf_puts(&line, ", of events that were not counted\n");
    }
    fputs(strbuf_text(&line), stderr);
    strbuf_free(&line);
}

static void finish(struct feed *feed)
{
    struct replay *r = (struct replay *)feed;
    /* The recorder's ledger follows the firing that ended both the recording and the replay. */
    for (int turn = 0; r->is_same_script && r->next && turn < EVENTS_IN_A_TURN; turn++) {
        r->event = r->next;
        if (listener_of(r, r->event->class)->hear == replay_hear_loss)
            replay_hear_loss(r, NULL);
        r->next = trace_next(r->trace);
    }
    r->host->world = r->here;
    report_gaps(r);
    if (!r->next && trace_damage(r->trace)->set && !r->host->error.set)
        r->host->error = *trace_damage(r->trace);
}

static void list_classes(struct replay *r)
{
    static const struct trace_facts NO_FACTS = {"", .format = ""};
    const class_list *classes = trace_classes(r->trace);
    const struct hindsight *seen = NULL;
    r->facts = classes->count ? classes->items[0]->trace : &NO_FACTS;
    vec_each(class, classes)
        r->tasks.sees_renames |=
            strcmp((*class)->name, "task_rename") == 0 && !r->facts->lists_unrecorded;
    r->tasks.sees_renames |= strcmp(r->facts->format, "perf.data") == 0;
    r->tasks.sees_execs = r->tasks.sees_renames;
    vec_each(class, classes)
        r->tasks.sees_execs |=
            strcmp((*class)->name, "sched_process_exec") == 0 && !r->facts->lists_unrecorded;
    if (r->facts->lists_unrecorded)
        seen = tasks_hindsight(&r->tasks);
    vec_each(class, classes) {
        uint32_t index = (*class)->index;
        if (!seen || (index < seen->has_occurred.count && seen->has_occurred.items[index]))
            vec_push(r->arena, &r->classes, *class);
    }
}

struct replay *replay_open(struct arena *arena, struct catalogue *catalogue,
                           struct replay_options options, struct error *error)
{
    struct replay *r = arena_new(arena, struct replay);
    char *path = arena_strdup(arena, options.path);
    struct stat file;
    *r = (struct replay){{replay_plan, start, advance, run_handler, finish, 0},
                         options,
                         arena,
                         catalogue,
                         trace_open(&path, 1, error),
                         .memory = {arena}};
    if (!r->trace)
        return NULL;
    if (strcmp(path, "-") != 0 && stat(path, &file) == 0 &&
        (S_ISREG(file.st_mode) || S_ISDIR(file.st_mode)))
        r->tasks.path = path;
    list_classes(r);
    r->next = trace_next(r->trace);
    if (!r->next && trace_damage(r->trace)->set)
        *error = *trace_damage(r->trace);
    struct recorded_machine machine = {.kallsyms = options.kallsyms, .advice = options.advice};
    if (r->facts->is_for_script) {
        r->manifest = arena_copy(arena, &(struct manifest){arena, .catalogue = catalogue},
                                 sizeof(struct manifest));
        manifest_read(r->manifest, arena_printf(arena, "%s/..", r->facts->path), machine, error);
        uint64_t identity = r->manifest->identity;
        r->is_same_script = identity &&
                            (identity == options.identity || identity == options.former_identity) &&
                            replay_target(r) == r->facts->target;
    } else {
        catalogue_use_recorded(catalogue, machine);
        tracepoints_offer(r);
        named_offer(r);
    }
    if (options.kallsyms && !error->set)
        kallsyms_read(catalogue_kallsyms(catalogue), error);
    if (!error->set)
        return r;
    replay_close(r);
    return NULL;
}

void replay_close(struct replay *r)
{
    if (!r)
        return;
    if (r->manifest)
        manifest_free(r->manifest);
    trace_close(r->trace);
    frames_free(&r->frames);
    tasks_free(&r->tasks);
    vec_free(&r->samplers);
    strbuf_free(&r->stack);
    strbuf_free(&r->logged_bytes);
}

pid_t replay_target(const struct replay *r)
{
    return r->options.target ? r->options.target : r->facts->target;
}

struct feed *replay_feed(struct replay *r)
{
    return &r->feed;
}
