/* Built-in functions that only the host can run. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/shell.h"
#include "lang/stap/builtins.h"
#include "lang/stap/lower.h"
#include "lang/stap/regex.h"
#include "publish/json.h"

static int run_warn(const struct ir_action *action, struct host *host, const struct datum *args,
                    struct datum *result)
{
    (void)result;
    if (((const struct stap_action *)action)->lowering->script->options->no_warnings)
        return 0;
    struct strbuf line = {0};
    size_t length = args[0].length;
    escape_controls(&line, args[0].bytes, length - (length && args[0].bytes[length - 1] == '\n'));
    if (host->json)
        json_put_message(host, "warning", strbuf_text(&line), line.length);
    host->flush(host);
    fprintf(stderr, "WARNING: %s\n", strbuf_text(&line));
    strbuf_free(&line);
    return 0;
}

static int run_system(const struct ir_action *action, struct host *host, const struct datum *args,
                      struct datum *result)
{
    (void)action, (void)result;
    host->flush(host);
    char *const argv[] = {"sh", "-c", "--", (char *)args[0].bytes, NULL};
    return shell_run(argv) < 0 ? error_errno(&host->error, "system() cannot start sh") : 0;
}

/* After FILE come FILE.1, FILE.2 and on. Standard output stays as it is. */
static int run_switch(const struct ir_action *action, struct host *host, const struct datum *args,
                      struct datum *result)
{
    struct script *s = ((const struct stap_action *)action)->lowering->script;
    char path[PATH_MAX];
    (void)args, (void)result;
    if (!s->options->output)
        return 0;
    host->flush(host);
    snprintf(path, sizeof(path), "%s.%u", s->options->output, ++s->switch_count);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return error_errno(&host->error, "cannot write %s", path);
    dup3(fd, s->options->output_fd, O_CLOEXEC);
    close(fd);
    return 0;
}

/* Takes a format of strftime, seconds, and whether they are to be shown in the local zone. */
static int run_date(const struct ir_action *action, struct host *host, const struct datum *args,
                    struct datum *result)
{
    (void)action;
    size_t start = host->out.length, room = host->program->string_size;
    time_t seconds = args[1].number;
    struct tm parts;
    if (args[2].number ? localtime_r(&seconds, &parts) : gmtime_r(&seconds, &parts))
        host->out.length += strftime(strbuf_room(&host->out, room), room, args[0].bytes, &parts);
    stap_answer(host, start, result);
    return 0;
}

/* Takes 0, 1 or 2, and gives hundredths. */
static int run_load(const struct ir_action *action, struct host *host, const struct datum *args,
                    struct datum *result)
{
    double loads[3] = {0};
    (void)action, (void)host;
    getloadavg(loads, COUNT_OF(loads));
    result->number = (int64_t)(loads[(uint64_t)args[0].number % COUNT_OF(loads)] * 100 + 0.5);
    return 0;
}

/* Takes the number of a regular expression from 1, its subject, and a group. */
static int run_group(const struct ir_action *action, struct host *host, const struct datum *args,
                     struct datum *result)
{
    const struct lowering *l = ((const struct stap_action *)action)->lowering;
    size_t start = host->out.length, index = args[0].number - 1;
    if (index < l->regexes.count) {
        struct datum group = stap_regex_group(l->regexes.items[index], args[1], args[2].number);
        strbuf_add(&host->out, group.bytes, group.length);
    }
    stap_answer(host, start, result);
    return 0;
}

enum {
    WARN,
    SYSTEM,
    SWITCH,
    DATE,
    LOAD,
    GROUP
};

static const struct ir_action ACTIONS[] = {
    [WARN] = {.run = run_warn, .name = "warn"},
    [SYSTEM] = {.run = run_system, .name = "system"},
    [SWITCH] = {.run = run_switch, .name = "switch_file"},
    [DATE] = {.run = run_date, .name = "ctime"},
    [LOAD] = {.run = run_load, .name = "the load average"},
    [GROUP] = {.run = run_group, .name = "matched"},
};

static const struct ir_action *action_of(struct emitter *e, const struct node *call)
{
    return &stap_action_new(e->lowering, sizeof(struct stap_action), ACTIONS[call->builtin->detail])
                ->action;
}

struct ir_value stap_on_host(struct emitter *e, const struct node *call,
                             const struct ir_action *action, const struct ir_value *args,
                             uint32_t count)
{
    if (call->builtin->result != 'v')
        return emitter_ask(e, call->builtin->result == 's' ? emitter_string(e) : IR_I64, action,
                           args, count);
    ir_emit(&e->b, action, args, count);
    return IR_NO_VALUE;
}

static struct ir_value on_host(struct emitter *e, const struct node *call,
                               const struct ir_value *args)
{
    return stap_on_host(e, call, action_of(e, call), args, call->children.count);
}

static struct ir_value guarded(struct emitter *e, const struct node *call,
                               const struct ir_value *args)
{
    struct script *s = e->lowering->script;
    if (!s->options->guru) {
        script_fail(s, call->span, "%s() does more than observe", call->text);
        error_hint(s->error, "-g allows it");
    }
    return on_host(e, call, args);
}

static struct ir_value group_count(struct emitter *e, const struct node *call,
                                   const struct ir_value *args)
{
    (void)args;
    struct ir_value regex = emitter_get(e, FIRING_REGEX);
    ir_branch(&e->b, regex, IR_EQ, ir_const(0),
              stap_fault(e, call, "no regular expression has matched", 0));
    return ir_op(&e->b, regex, IR_AND, ir_const(REGEX_GROUP_ROOM - 1));
}

static struct ir_value group(struct emitter *e, const struct node *call,
                             const struct ir_value *args)
{
    ir_branch(&e->b, args[0], IR_UGE, group_count(e, call, args),
              stap_fault(e, call, "the regular expression has no such group", 0));
    struct ir_value values[] = {
        ir_op(&e->b, emitter_get(e, FIRING_REGEX), IR_UDIV, ir_const(REGEX_GROUP_ROOM)),
        emitter_get(e, FIRING_SUBJECT), args[0]};
    return emitter_ask(e, emitter_string(e), action_of(e, call), values, COUNT_OF(values));
}

const struct builtin stap_host_builtins[] = {
    {"warn", 'v', "s", on_host, WARN, 0},
    {"system", 'v', "s", guarded, SYSTEM, 0},
    {"switch_file", 'v', "", on_host, SWITCH, 0},
    {"__date", 's', "sll", on_host, DATE, 0},
    {"__load_average", 'l', "l", on_host, LOAD, 0},
    {"ngroups", 'l', "", group_count, 0, TRAIT_ASKS_GROUPS},
    {"matched", 's', "l", group, GROUP, TRAIT_ASKS_GROUPS},
    {0},
};
