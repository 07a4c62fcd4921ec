/* The file may be damaged, so a part that is missing or of the wrong kind reads as nothing. */
#include <bpf/btf.h>
#include <jansson.h>
#include <unistd.h>

#include "base/quantity.h"
#include "probe/source_point.h"
#include "record/manifest.h"

struct reader {
    struct manifest *m;
    const char *folder;
    struct error *error;
    struct dict types, probes; /* by their files, and by their labels */
};

static const char *text_of(struct reader *r, const json_t *json)
{
    if (!json_is_string(json))
        return NULL;
    char *text = arena_strdup(r->m->arena, json_string_value(json)), *to = text;
    for (const char *c = text; *c; c++, to++) {
        *to = *c;
        if (*c & 0x80 && c[1])
            *to = (char)((*c & 3) << 6 | (c[1] & 0x3f)), c++;
    }
    *to = '\0';
    return text;
}

static const char *text_at(struct reader *r, const json_t *object, const char *key,
                           const char *otherwise)
{
    const char *text = text_of(r, json_object_get(object, key));
    return text ? text : otherwise;
}

static uint64_t word_at(struct reader *r, const json_t *object, const char *key)
{
    return strtoull(text_at(r, object, key, "0"), NULL, 16);
}

static int damaged(struct reader *r, const char *what)
{
    return error_set(r->error, "%s/" MANIFEST_FILE " is damaged: %s", r->folder, what);
}

static const struct btf *types_in(struct reader *r, const char *file)
{
    const char *name = basename(file);
    if (strncmp(file, KERNEL_TYPES "/", strlen(KERNEL_TYPES "/")) == 0)
        return catalogue_module_btf(r->m->catalogue, name, r->error);
    struct btf *btf = dict_get(&r->types, name);
    const char *path = arena_printf(r->m->arena, "%s/types/%s", r->folder, name);
    const struct btf *base = strncmp(file, ADDED_TYPES, strlen(ADDED_TYPES)) == 0
                                 ? catalogue_btf(r->m->catalogue, r->error)
                                 : NULL;
    if (!btf && (btf = btf__parse_raw_split(path, (struct btf *)base))) {
        vec_push(r->m->arena, &r->m->types, btf);
        dict_set(r->m->arena, &r->types, name, btf);
    }
    if (!btf)
        error_errno(r->error, "cannot read the types in %s", path);
    return btf;
}

static struct kernel_type type_at(struct reader *r, const json_t *object)
{
    const json_t *type = json_object_get(object, "type");
    const char *file = json_string_value(json_array_get(type, 0));
    const struct btf *btf = file ? types_in(r, file) : NULL;
    uint64_t id = json_integer_value(json_array_get(type, 1));
    if (btf && id >= btf__type_cnt(btf))
        damaged(r, "it names a type that there is not");
    return btf && !r->error->set ? (struct kernel_type){btf, id} : (struct kernel_type){0};
}

static struct probe_arg argument_of(struct reader *r, const json_t *arg)
{
    const char *place = text_at(r, arg, "place", "");
    return (struct probe_arg){text_at(r, arg, "name", NULL),
                              type_at(r, arg),
                              {!*place                      ? AT_NOWHERE
                               : strcmp(place, "site") == 0 ? AT_SITE
                                                            : AT_WORD,
                               json_integer_value(json_object_get(arg, "index"))}};
}

static struct probe_signature signature_of(struct reader *r, const json_t *probe)
{
    const json_t *list = json_object_get(probe, "args");
    size_t count = json_array_size(list),
           locals = json_integer_value(json_object_get(probe, "locals"));
    struct probe_arg *args = arena_array(r->m->arena, struct probe_arg, count);
    for (size_t i = 0; i < count; i++)
        args[i] = argument_of(r, json_array_get(list, i));
    return (struct probe_signature){args, count, locals <= count ? locals : 0,
                                    .result = argument_of(r, json_object_get(probe, "result"))};
}

static struct user_sites *sites_of(struct reader *r, const json_t *user)
{
    struct arena *arena = r->m->arena;
    struct user_sites *sites = recorded_sites(arena, text_at(r, user, "file", ""));
    struct mark mark = {text_at(r, user, "mark_provider", ""),
                        .name = text_at(r, user, "mark", NULL)};
    struct source_point point = {.text = text_at(r, user, "point", NULL)};
    sites->mark = mark.name ? arena_copy(arena, &mark, sizeof(mark)) : NULL;
    sites->point = point.text ? arena_copy(arena, &point, sizeof(point)) : NULL;
    return sites;
}

static void add_probe(struct reader *r, const char *label, const json_t *json)
{
    const json_t *user = json_object_get(json, "user");
    int hook = index_among(text_at(r, json, "hook", "?"), HOOK_NAMES);
    if (hook < 0) {
        damaged(r, "a probe is of no known kind");
        return;
    }
    struct probe model = {0,
                          text_at(r, json, "provider", "?"),
                          text_at(r, json, "module", ""),
                          text_at(r, json, "function", ""),
                          text_at(r, json, "name", ""),
                          manifest_hooks[hook],
                          .symbol = arena_strdup(r->m->arena, label),
                          .sites = user ? sites_of(r, user) : NULL};
    struct probe *probe = catalogue_add_recorded(r->m->catalogue, model, NULL);
    catalogue_give_signature(r->m->catalogue, probe, signature_of(r, json));
    dict_set(r->m->arena, &r->probes, label, probe);
}

static void add_probes(struct reader *r, json_t *probes)
{
    const char *label;
    json_t *json;
    json_object_foreach(probes, label, json) add_probe(r, label, json);
    json_object_foreach(probes, label, json)
    {
        const struct probe *probe = dict_get(&r->probes, label);
        const struct probe *entry =
            dict_get(&r->probes, text_at(r, json_object_get(json, "user"), "entry", ""));
        if (probe && probe->sites && probe->sites->point)
            probe->sites->point->entry = entry ? entry : probe;
    }
}

static void add_handler(struct reader *r, const json_t *json)
{
    struct arena *arena = r->m->arena;
    struct manifest_handler *handler = arena_new(arena, struct manifest_handler);
    size_t index;
    json_t *item;
    handler->gate = word_at(r, json, "gate");
    json_array_foreach(json_object_get(json, "needs"), index, item) if (json_is_string(item))
        vec_push(arena, &handler->needs, text_of(r, item));
    json_array_foreach(json_object_get(json, "probes"), index, item) if (json_is_string(item))
        dict_set(arena, &r->m->by_label, json_string_value(item), handler);
}

static void read_whole(struct reader *r, json_t *whole)
{
    struct catalogue *catalogue = r->m->catalogue;
    const char *name;
    size_t index;
    json_t *item;
    r->m->identity = word_at(r, whole, "identity");
    add_probes(r, json_object_get(whole, "probes"));
    json_object_foreach(json_object_get(whole, "subsystems"), name, item)
        catalogue_add_subsystem(catalogue, name, text_of(r, item));
    json_array_foreach(json_object_get(whole, "handlers"), index, item) add_handler(r, item);
    json_array_foreach(json_object_get(whole, "notes"), index, item)
        catalogue_tell(catalogue, (struct note){text_at(r, item, "question", ""),
                                                dict_get(&r->probes, text_at(r, item, "probe", "")),
                                                text_at(r, item, "text", NULL), type_at(r, item),
                                                word_at(r, item, "number")});
}

int manifest_read(struct manifest *m, const char *folder, struct recorded_machine machine,
                  struct error *error)
{
    struct reader r = {m, folder, .error = error};
    const char *path = arena_printf(m->arena, "%s/" MANIFEST_FILE, folder);
    const char *types = arena_printf(m->arena, "%s/" KERNEL_TYPES, folder);
    if (access(path, R_OK) < 0) {
        error_errno(error, "cannot read %s", path);
        return error_hint(error, "a recording for a script is its whole folder");
    }
    json_error_t why;
    json_t *whole = json_load_file(path, 0, &why);
    if (!whole)
        return damaged(&r, why.text);
    machine.types_folder = access(types, F_OK) == 0 ? types : NULL;
    catalogue_use_recorded(m->catalogue, machine);
    read_whole(&r, whole);
    json_decref(whole);
    return error->set ? -1 : 0;
}
