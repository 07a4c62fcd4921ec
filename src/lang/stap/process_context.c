/* What only the handler of a process probe has: the globals and types of the program. */
#include "lang/stap/bind.h"
#include "probe/source_point.h"

bool stap_is_in_process(const struct site *site)
{
    return site && site->probe && site->probe->sites;
}

struct node *stap_process_global(struct binder *b, struct span span, const char *name)
{
    struct script *s = b->script;
    bool is_return = stap_is_return(b->site);
    struct probe_arg global;
    if (!source_point_global(s->catalogue,
                             is_return ? stap_entry_site(s, b->site).probe : b->site->probe, name,
                             &global))
        return NULL;
    struct node *address = stap_node(s->arena, NODE_ARGUMENT, span);
    address->number = global.location.index;
    address->text = name;
    /* A return no longer knows where its file is loaded. */
    return stap_c_object(b, is_return ? stap_save_at_entry(b, span, address) : address, global.type,
                         IR_USER);
}

struct kernel_type stap_process_type(struct binder *b, const char *name, const struct node *module)
{
    struct script *s = b->script;
    file_list files = {0};
    if (module && strchr(module->text, '/') && !strchr(module->text, '<'))
        user_find_programs(s->catalogue, module->text, &files);
    else if (!module && stap_is_in_process(b->site) && b->unit->origin != UNIT_LIBRARY)
        vec_push(s->arena, &files, b->site->probe->sites->list.items[0].file);
    const struct probe *probe = stap_is_in_process(b->site) ? b->site->probe : NULL;
    struct kernel_type type = {0};
    for (size_t i = 0; i < files.count && !type.id; i++)
        type = source_type_in(s->catalogue, files.items[i], name, probe);
    return type;
}
