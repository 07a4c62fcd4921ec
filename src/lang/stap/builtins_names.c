/* Built-in functions that look something up in a table, which is made when it is first needed. */
#include <signal.h>

#include "lang/errors.h"
#include "lang/stap/builtins.h"
#include "lang/stap/lower.h"

enum {
    MAX_ARGV = 1024,
};

static struct datum *item_at(struct lowering *l, datum_list *items, size_t index)
{
    while (items->count <= index)
        vec_push(l->program->arena, items, (struct datum){0});
    return &items->items[index];
}

static struct ir_table errno_names(struct lowering *l)
{
    datum_list items = {0};
    for (int i = 1; i < ERRNO_COUNT; i++)
        if (errno_name(i))
            item_at(l, &items, i)->bytes = errno_name(i);
    return stap_string_table(l, &items);
}

static struct ir_table signal_names(struct lowering *l)
{
    datum_list items = {0};
    for (int i = 1; i < NSIG; i++)
        if (sigabbrev_np(i))
            item_at(l, &items, i)->bytes = sigabbrev_np(i);
    return stap_string_table(l, &items);
}

static probe_list syscalls(struct lowering *l)
{
    probe_list found = {0};
    catalogue_match(l->script->catalogue, (struct probe_pattern){.provider = "syscall"}, &found,
                    l->script->error);
    return found;
}

static struct ir_table syscall_names(struct lowering *l)
{
    datum_list items = {0};
    probe_list probes = syscalls(l);
    vec_each(probe, &probes)
        if ((*probe)->numbers[ABI_NATIVE] >= 0)
            item_at(l, &items, (*probe)->numbers[ABI_NATIVE])->bytes = (*probe)->function;
    return stap_string_table(l, &items);
}

/* By probe. A 32-bit call has the number of its native twin, so that it gets the right name. */
static struct ir_table syscall_numbers(struct lowering *l)
{
    datum_list items = {0};
    probe_list probes = syscalls(l);
    vec_each(probe, &probes)
        item_at(l, &items, (*probe)->id)->number = (*probe)->numbers[ABI_NATIVE];
    return (struct ir_table){IR_I64, items.count, .items = items.items};
}

static struct ir_table syscall_styles(struct lowering *l)
{
    return l->script->syscall_styles ? *l->script->syscall_styles
                                     : (struct ir_table){.type = IR_I64};
}

/* From 1. -G argv_N=TEXT stands in for argument N. */
static struct ir_table command_arguments(struct lowering *l)
{
    const struct stap_options *options = l->script->options;
    datum_list items = {0};
    for (size_t i = 0; i < options->arguments.count; i++)
        item_at(l, &items, i + 1)->bytes = options->arguments.items[i];
    vec_each(setting, &options->globals) {
        char *end = "";
        size_t index = 0;
        if (strncmp(*setting, "argv_", strlen("argv_")) == 0)
            index = strtoul(*setting + strlen("argv_"), &end, 10);
        if (*end == '=' && index < MAX_ARGV)
            item_at(l, &items, index)->bytes = end + 1;
    }
    return stap_string_table(l, &items);
}

enum {
    ERRNO_NAMES,
    SIGNAL_NAMES,
    SYSCALL_NAMES,
    SYSCALL_NUMBERS,
    SYSCALL_STYLES,
    COMMAND_ARGUMENTS
};

static struct ir_table (*const MAKERS[])(struct lowering *l) = {
    errno_names, signal_names, syscall_names, syscall_numbers, syscall_styles, command_arguments,
};

/* With no argument, the index is the probe. */
static struct ir_value look_up(struct emitter *e, const struct node *call,
                               const struct ir_value *args)
{
    struct lowering *l = e->lowering;
    struct ir_table *table = dict_get(&l->tables, call->text);
    if (!table) {
        table = arena_new(l->program->arena, struct ir_table);
        *table = MAKERS[call->builtin->detail](l);
        dict_set(l->program->arena, &l->tables, call->text, table);
    }
    return ir_pick(&e->b, table,
                   call->children.count ? args[0] : ir_context(&e->b, IR_CTX_PROBE, 0));
}

const struct builtin stap_name_builtins[] = {
    {"__errno_name", 's', "l", look_up, ERRNO_NAMES, 0},
    {"__signal_name", 's', "l", look_up, SIGNAL_NAMES, 0},
    {"__syscall_name", 's', "l", look_up, SYSCALL_NAMES, 0},
    {"__syscall_number", 'l', "", look_up, SYSCALL_NUMBERS, 0},
    {"__syscall_styles", 'l', "", look_up, SYSCALL_STYLES, 0},
    {"__command_argument", 's', "l", look_up, COMMAND_ARGUMENTS, 0},
    {0},
};
