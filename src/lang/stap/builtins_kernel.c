/* Constants that the library needs to know about the running kernel. */
#include <bpf/btf.h>
#include <unistd.h>

#include "lang/stap/builtins.h"
#include "lang/stap/lower.h"

/* Takes the tag of an enum and the name of one of its constants. */
static struct ir_value enumerator(struct emitter *e, const struct node *call,
                                  const struct ir_value *args)
{
    struct script *s = e->lowering->script;
    struct kernel_type type = {0};
    if (args[0].form == IR_TEXT && args[1].form == IR_TEXT)
        type = catalogue_type(s->catalogue, args[0].text, BTF_KIND_ENUM);
    const struct btf_type *record = type.id ? btf__type_by_id(type.btf, type.id) : NULL;
    for (uint32_t i = 0; record && i < btf_vlen(record); i++)
        if (strcmp(btf__name_by_offset(type.btf, btf_enum(record)[i].name_off), args[1].text) == 0)
            return ir_const(btf_enum(record)[i].val);
    script_fail(s, call->span, "the kernel's BTF does not have this constant");
    return ir_const(0);
}

static struct ir_value page_size(struct emitter *e, const struct node *call,
                                 const struct ir_value *args)
{
    (void)e, (void)call, (void)args;
    return ir_const(sysconf(_SC_PAGESIZE));
}

static struct ir_value has_many_nodes(struct emitter *e, const struct node *call,
                                      const struct ir_value *args)
{
    (void)e, (void)call, (void)args;
    return ir_const(access("/sys/devices/system/node/node1", F_OK) == 0);
}

/* handlers.c puts the handler in its place. */
static struct ir_value rest(struct emitter *e, const struct node *call, const struct ir_value *args)
{
    (void)e, (void)call, (void)args;
    return IR_NO_VALUE;
}

const struct builtin stap_kernel_builtins[] = {
    {"__enumerator", 'l', "ss", enumerator, 0, 0},
    {"__page_size", 'l', "", page_size, 0, 0},
    {"__has_many_nodes", 'l', "", has_many_nodes, 0, 0},
    {STAP_REST, 'v', "", rest, 0, 0},
    {0},
};
