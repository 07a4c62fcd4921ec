/* sonde list: the probes that match some patterns, with their typed arguments. */
#include "cli/list.h"

#include "base/dict.h"
#include "base/escape.h"
#include "cli/commands.h"
#include "probe/kernel_type.h"
#include "probe/search.h"

static const char USAGE[] =
    "usage: sonde list [PATTERN...]\n\n"
    "A pattern is provider:module:function:name, or one word for any of these parts.\n"
    "Parts may be empty or hold wildcards: 'syscall::open*:entry', 'sched_*', 'fbt'.\n";

static bool is_return(const struct probe_signature *signature)
{
    return signature->result.location.place != AT_NOWHERE || signature->result.type.btf;
}

/* An argument of no known type is a word. */
static void declare(struct strbuf *out, const struct probe_arg *arg, const char *name)
{
    if (arg->type.btf)
        kernel_type_declare(out, arg->type, name);
    else
        strbuf_printf(out, "uint64_t%s%s", name[0] ? " " : "", name);
}

void list_write(FILE *out, struct strbuf *text)
{
    struct strbuf safe = {0};
    escape_controls(&safe, text->data, text->length);
    fputs(strbuf_text(&safe), out);
    strbuf_free(&safe);
    strbuf_free(text);
}

void list_dtrace_heading(FILE *out)
{
    fprintf(out, "%5s %10s %17s %33s %s\n", "ID", "PROVIDER", "MODULE", "FUNCTION", "NAME");
}

static void add_attributes(struct strbuf *out, const char *title, const char *stability,
                           const char *class)
{
    strbuf_printf(out,
                  "\n\t%s Attributes\n\t\tIdentifier Names: %s\n\t\tData Semantics:   %s\n"
                  "\t\tDependency Class: %s\n",
                  title, stability, stability, class);
}

/* In DTrace's terms. Only the arguments of a stable provider are the same on every kernel. */
static void add_stability(struct strbuf *out, const struct probe *probe)
{
    bool is_stable = probe->prologue && probe->prologue->is_stable;
    add_attributes(out, "Probe Description", "Private", "Unknown");
    add_attributes(out, "Argument", is_stable ? "Evolving" : "Private",
                   is_stable || probe->hook == HOOK_TRACEPOINT ? "ISA" : "Unknown");
}

void list_dtrace_row(FILE *out, struct catalogue *catalogue, const struct probe *probe,
                     bool with_types)
{
    struct strbuf text = {0};
    strbuf_printf(&text, "%5u %10s %17s %33s %s\n", probe->id, probe->provider, probe->module,
                  probe->function, probe->name);
    list_write(out, &text);
    if (!with_types)
        return;
    const struct probe_signature *signature = catalogue_signature(catalogue, probe);
    const struct probe_arg *args = signature->args;
    uint32_t count = signature->arg_count;
    /* In D a function's return has an offset before its result. */
    const struct probe_arg results[] = {{0}, signature->result};
    if (is_return(signature)) {
        count = probe->hook == HOOK_SYSCALL_RETURN ? 1 : COUNT_OF(results);
        args = results + COUNT_OF(results) - count;
    }
    add_stability(&text, probe);
    strbuf_puts(&text, count ? "\n\tArgument Types\n" : "\n\tArgument Types\n\t\tNone\n");
    for (uint32_t i = 0; i < count; i++) {
        strbuf_printf(&text, "\t\targs[%u]: ", i);
        if (signature->declared)
            strbuf_puts(&text, signature->declared[i].type);
        else
            declare(&text, &args[i], "");
        strbuf_putc(&text, '\n');
    }
    strbuf_putc(&text, '\n');
    list_write(out, &text);
}

static void add_arguments(struct strbuf *out, const struct probe_signature *signature)
{
    if (is_return(signature)) {
        strbuf_puts(out, " -> ");
        declare(out, &signature->result, "");
        return;
    }
    if (signature->arg_count && !signature->declared && !signature->args[0].name &&
        !signature->args[0].type.btf) {
        strbuf_puts(out, " (...)");
        return;
    }
    for (uint32_t i = 0; i < signature->arg_count; i++) {
        const struct probe_arg *arg = &signature->args[i];
        strbuf_puts(out, i ? ", " : " (");
        if (signature->declared)
            strbuf_puts(out, signature->declared[i].type);
        else
            declare(out, arg, arg->name ? arg->name : "");
    }
    strbuf_puts(out, signature->arg_count ? ")" : "");
}

static void print_probe(struct catalogue *catalogue, const struct probe *probe)
{
    struct strbuf line = {0};
    const char *function = probe->function[0] && probe->symbol ? probe->symbol : probe->function;
    strbuf_printf(&line, "%s:%s:%s:%s", probe->provider, probe->module, function, probe->name);
    add_arguments(&line, catalogue_signature(catalogue, probe));
    strbuf_putc(&line, '\n');
    list_write(stdout, &line);
}

int cmd_list(int argc, char **argv)
{
    if (argc > 1 && argv[1][0] == '-')
        return cli_usage(argv[1], USAGE);
    struct arena arena = {0};
    struct catalogue *catalogue = catalogue_new(&arena);
    struct dict listed = {0};
    int status = EXIT_SUCCESS;
    for (int i = 1; i < argc || i == 1; i++) {
        struct error error = {0};
        probe_list found = {0};
        if (catalogue_search(&arena, catalogue, i < argc ? argv[i] : "", &found, &error) < 0)
            status = cli_fail(&error);
        vec_each(probe, &found) {
            void **place = dict_place(&arena, &listed, &(*probe)->id, sizeof((*probe)->id));
            if (!*place)
                print_probe(catalogue, *probe);
            *place = probe;
        }
    }
    catalogue_free(catalogue);
    arena_free(&arena);
    return status;
}
