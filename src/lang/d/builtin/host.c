/* For the library: what the machine says of itself in /proc and /sys, which needs no privilege. */
#include <glob.h>
#include <limits.h>
#include <regex.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "eval/host.h"
#include "lang/d/builtin/builtin.h"

enum {
    MAX_FILE_BYTES = 1 << 24,
    MAX_GROUPS = 4,
};

struct host_query {
    struct ir_action action;
    bool is_number; /* a kernel handler could not read it from the text: that takes branches */
    char answer[256];
};

static void answer(const char *text, size_t length, struct datum *result, struct host_query *q)
{
    length = length < sizeof(q->answer) ? length : sizeof(q->answer) - 1;
    memcpy(q->answer, text, length);
    q->answer[length] = '\0';
    if (q->is_number)
        *result = (struct datum){.number = strtoll(q->answer, NULL, 10)};
    else
        *result = (struct datum){.bytes = q->answer, .length = length};
}

/* What the last group of a regular expression matches in a file, or "". */
static int search_file(const struct ir_action *action, struct host *host, const struct datum *args,
                       struct datum *result)
{
    struct host_query *query = (struct host_query *)action;
    struct strbuf text = {0};
    regmatch_t groups[MAX_GROUPS];
    regex_t regex;
    (void)host;
    answer("", 0, result, query);
    if (regcomp(&regex, args[1].bytes, REG_EXTENDED | REG_NEWLINE) != 0)
        return 0;
    if (regex.re_nsub < MAX_GROUPS && file_read(args[0].bytes, MAX_FILE_BYTES, &text) == 0 &&
        regexec(&regex, strbuf_text(&text), MAX_GROUPS, groups, 0) == 0) {
        regmatch_t last = groups[regex.re_nsub];
        if (last.rm_so >= 0)
            answer(text.data + last.rm_so, last.rm_eo - last.rm_so, result, query);
    }
    regfree(&regex);
    strbuf_free(&text);
    return 0;
}

/* The rest of the first path that starts so, or "". */
static int find_file(const struct ir_action *action, struct host *host, const struct datum *args,
                     struct datum *result)
{
    char pattern[PATH_MAX];
    glob_t found;
    (void)host;
    snprintf(pattern, sizeof(pattern), "%s*", args[0].bytes);
    const char *rest = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathv[0] : "";
    rest += strnlen(rest, args[0].length);
    answer(rest, strlen(rest), result, (struct host_query *)action);
    globfree(&found);
    return 0;
}

static struct ir_value lower_query(struct d_lowering *l, const struct d_expr *call,
                                   const struct ir_value *args)
{
    struct host_query *query = arena_new(l->c->arena, struct host_query);
    query->action = (struct ir_action){.run = call->list.count > 1 ? search_file : find_file,
                                       .name = "a look at /proc or /sys"};
    query->is_number = call->type->kind == D_INTEGER;
    struct ir_value asked[] = {args[0], d_argument_or(call, args, 1, ir_text(""))};
    return ir_compute(
        &l->b, d_ir_type(call->type),
        (struct ir_insn){
            .op = IR_ASK, .action = &query->action, .args = asked, .arg_count = COUNT_OF(asked)});
}

static struct d_expr *check_setting(struct d_checker *k, struct d_expr *call)
{
    return d_constant(k, call->span, &d_int, sysconf((int)call->builtin->detail));
}

const struct d_builtin d_host_builtins[] = {
    {"__search_file", D_CALLED, D_A_STRING, {D_TEXT, D_TEXT}, .lower = lower_query},
    {"__number_in_file", D_CALLED, &d_long, {D_TEXT, D_TEXT}, .lower = lower_query},
    {"__number_after_path", D_CALLED, &d_long, {D_TEXT}, .lower = lower_query},
    {"__page_size", D_PLAIN, &d_int, .detail = _SC_PAGESIZE, .check = check_setting},
    {"__cpus", D_PLAIN, &d_int, .detail = _SC_NPROCESSORS_CONF, .check = check_setting},
    {"__cpus_online", D_PLAIN, &d_int, .detail = _SC_NPROCESSORS_ONLN, .check = check_setting},
    {0},
};
