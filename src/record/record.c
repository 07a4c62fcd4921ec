#include <fcntl.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/clock.h"
#include "eval/ledger.h"
#include "eval/watcher.h"
#include "live/session.h"
#include "record/recorder.h"

/* How much a recorder that is killed can lose. */
#define FLUSH_INTERVAL_NS (200 * NS_PER_MS)

enum {
    MAX_FOLLOWED = 32768,
    /* At full speed a CPU fills this in some 30 ms, which outlasts a stall for fresh memory. */
    DEFAULT_BUFFER_SIZE = 16 << 20,
};

struct host_action {
    struct ir_action action;
    struct recorder *r;
    int signal_fd; /* for a ring */
};

static int begin(const struct ir_action *action, struct host *host, const struct datum *args,
                 struct datum *result)
{
    struct recorder *r = ((const struct host_action *)action)->r;
    (void)args, (void)result;
    if (r->writer)
        ctf_writer_begin(r->writer, get_nprocs_conf(), clock_ns(CLOCK_MONOTONIC));
    if (r->script)
        script_begin(r->script, host);
    else
        dump_state(r, host);
    if (r->writer)
        ctf_writer_flush(r->writer, true);
    return recorder_status(r, host);
}

static void snapshot(struct recorder *r)
{
    const char *folder = ctf_writer_snapshot(r->writer);
    if (r->script)
        script_save(r->script, folder);
    if (!r->error->set)
        fprintf(stderr, "sonde: wrote %s\n", folder);
}

static int tick(const struct ir_action *action, struct host *host, const struct datum *args,
                struct datum *result)
{
    const struct host_action *self = (const struct host_action *)action;
    struct signalfd_siginfo signal;
    (void)args, (void)result;
    if (self->r->script)
        script_save(self->r->script, NULL);
    if (!self->r->options->ring_size)
        ctf_writer_flush(self->r->writer, false);
    else if (read(self->signal_fd, &signal, sizeof(signal)) > 0)
        snapshot(self->r);
    return recorder_status(self->r, host);
}

static void mark_loss(void *recorder, uint32_t cpu, uint64_t count)
{
    ctf_write_loss(((struct recorder *)recorder)->writer, cpu, count);
}

static int listen_for_snapshots(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigaddset(&signals, SIGUSR2);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
}

static void build_program(struct recorder *r)
{
    const struct record_options *options = r->options;
    r->program = ir_program_new(r->arena, PATH_SIZE);
    r->followed = ir_var_new(r->program, (struct ir_var){.name = "the list of followed processes",
                                                         .type = IR_I64,
                                                         .keys = &IR_I64,
                                                         .key_count = 1,
                                                         .limit = MAX_FOLLOWED,
                                                         .zero_deletes = true});
    if (!options->locks || !options->whole_system)
        add_tracepoints(r);
    if (options->locks)
        add_locks(r);
    if (options->with_defaults)
        add_syscalls(r);
    for (size_t i = 0; i < options->pattern_count && !r->error->set; i++)
        add_named_probes(r, options->patterns[i]);
}

/* Before any that a script has. */
static void add_first_clause(struct recorder *r, const struct ir_action *action)
{
    add_host_clause(r, catalogue_probe(r->catalogue, PROBE_BEGIN), action);
    struct ir_clause *clauses = r->program->clauses.items, first = vec_last(&r->program->clauses);
    memmove(clauses + 1, clauses, (r->program->clauses.count - 1) * sizeof(*clauses));
    clauses[0] = first;
}

struct ledger_watcher {
    struct watcher watcher;
    struct recorder *r;
};

static void ignore_beginning(struct watcher *watcher, struct host *host)
{
    (void)watcher, (void)host;
}

/* Lost events are marked where they happened. The rest of the ledger comes at the end. */
static void write_ledger(struct watcher *watcher, struct host *host)
{
    static const struct written_field FIELDS[] = {TEXT_FIELD("name"),
                                                  {"count", WRITTEN_INTEGER, .size = 8}};
    struct recorder *r = ((struct ledger_watcher *)watcher)->r;
    r->ledger_class = (struct written_class){"sonde_loss", FIELDS, COUNT_OF(FIELDS), 0};
    for (struct ledger_entry entry = {0}; ledger_next(host, &entry);) {
        struct written_value values[] = {written_text(entry.loss.name),
                                         {.number = (int64_t)entry.total}};
        size_t kind = entry.next - 1;
        if (entry.total && kind != IR_LOSS_RECORD)
            ctf_write_event(r->writer,
                            &(struct written_event){&r->ledger_class, 0, clock_ns(CLOCK_MONOTONIC),
                                                    UNKNOWN_ID, UNKNOWN_ID, values});
    }
}

/* The little that is left of a script's output is not wanted. */
static void run_session(struct recorder *r, struct session_options *session)
{
    struct session_result result;
    struct error failure = {0};
    struct ledger_watcher ledger = {{.begin = ignore_beginning, .end = write_ledger, .fd = -1}, r};
    session->watcher = r->writer ? &ledger.watcher : NULL;
    session->output_fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (session_run(r->program, r->catalogue, session, &result, &failure) < 0 && !r->error->set)
        *r->error = failure;
    session->watcher = NULL;
    close(session->output_fd);
    if (r->script && result.stopped)
        fputs("sonde: the script has ended, and the recording with it\n", stderr);
    if (r->script)
        script_end(r->script);
}

static void run(struct recorder *r)
{
    const struct record_options *options = r->options;
    struct host_action at_begin = {{begin, .name = "begin"}, r, -1};
    struct host_action at_tick = {
        {tick, .name = "tick"}, r, options->ring_size ? listen_for_snapshots() : -1};
    r->program->losses.items[IR_LOSS_RECORD] = (struct ir_loss){
        "events", "events lost: the buffer was full", "the trace marks where; raise -b"};
    /* A late flush loses nothing, and a replay fires a script's timers anew. */
    r->program->losses.items[IR_LOSS_TICK] = (struct ir_loss){0};
    if (r->followed)
        vec_push(r->arena, &at_begin.action.vars, r->followed);
    add_first_clause(r, &at_begin.action);
    struct session_options session = {&options->target, options->target != NULL,
                                      .time_limit_ns = options->time_limit_ns, .listener = r};
    if (r->writer) {
        add_host_clause(r, catalogue_timer(r->catalogue, HOOK_TICK, FLUSH_INTERVAL_NS),
                        &at_tick.action);
        session.buffer_bytes = options->buffer_size ? options->buffer_size : DEFAULT_BUFFER_SIZE;
        session.on_lost_records = mark_loss;
    }
    run_session(r, &session);
    if (options->ring_size && !r->error->set)
        snapshot(r);
    if (at_tick.signal_fd >= 0)
        close(at_tick.signal_fd);
}

int record_run(const struct record_options *options, uint64_t *count, struct error *error)
{
    struct arena arena = {0};
    const struct record_script *script = options->script;
    struct recorder r = {options, script ? script->program->arena : &arena,
                         script ? script->catalogue : catalogue_new(&arena),
                         script ? script->program : NULL, .error = error};
    struct written_scope scope = {script                  ? SCOPE_SCRIPT
                                  : options->whole_system ? SCOPE_SYSTEM
                                                          : SCOPE_THREADS,
                                  options->target ? target_pid(options->target) : 0};
    if (script)
        r.script = script_prepare(&r);
    else
        build_program(&r);
    if (!error->set && options->folder)
        r.writer = ctf_writer_open(options->folder, scope, options->ring_size, error);
    if (!error->set)
        run(&r);
    if (r.writer) {
        *count = ctf_writer_count(r.writer);
        ctf_writer_close(r.writer);
    }
    if (!script)
        catalogue_free(r.catalogue);
    arena_free(&arena);
    return error->set ? -1 : 0;
}
