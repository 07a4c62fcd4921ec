/* Writes a recording's script.json, and the types that go with it. */
#include <bpf/btf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "probe/source_point.h"
#include "probe/user_late.h"
#include "record/manifest.h"

struct writer {
    struct manifest *m;
    struct arena scratch;
    const char *folder;
    struct error *error;
    struct dict files; /* of types, by their BTF */
    json_t *probes, *subsystems;
};

static void write_file(struct writer *w, const char *name, const void *bytes, size_t size)
{
    if (file_replace(w->folder, name, bytes, size) < 0)
        error_errno(w->error, "cannot write %s/%s", w->folder, name);
}

/* Returns the name of the file that the types are in. They are written only once. */
static const char *save_types(struct writer *w, const struct btf *btf)
{
    uintptr_t key = (uintptr_t)btf;
    const char *module = catalogue_module_of(w->m->catalogue, btf);
    const char *name = dict_find(&w->files, &key, sizeof(key));
    if (name)
        return name;
    name = module ? arena_printf(&w->scratch, KERNEL_TYPES "/%s", module)
                  : arena_printf(&w->scratch, "%s%zu",
                                 btf__base_btf(btf) ? ADDED_TYPES : PROGRAM_TYPES, w->files.count);
    *dict_place(&w->scratch, &w->files, &key, sizeof(key)) = (void *)name;
    if (btf__base_btf(btf))
        save_types(w, btf__base_btf(btf));
    uint32_t size = 0;
    const void *bytes = btf__raw_data(btf, &size);
    mkdir(arena_printf(&w->scratch, "%s/types", w->folder), 0700);
    if (module)
        mkdir(arena_printf(&w->scratch, "%s/" KERNEL_TYPES, w->folder), 0700);
    if (!module || access(arena_printf(&w->scratch, "%s/%s", w->folder, name), F_OK) < 0)
        write_file(w, name, bytes, size);
    return name;
}

/* JSON holds only Unicode, so each byte beyond ASCII is written as the character of its number. */
static json_t *text_json(const char *text)
{
    struct strbuf out = {0};
    for (const unsigned char *c = (const unsigned char *)text; c && *c; c++) {
        if (*c >= 0x80)
            strbuf_putc(&out, (char)(0xc0 | *c >> 6));
        strbuf_putc(&out, (char)(*c >= 0x80 ? 0x80 | (*c & 0x3f) : *c));
    }
    json_t *json = text ? json_string(strbuf_text(&out)) : NULL;
    strbuf_free(&out);
    return json;
}

static json_t *word_json(uint64_t word)
{
    return word ? json_sprintf("%" PRIx64, word) : NULL;
}

static json_t *type_json(struct writer *w, struct kernel_type type)
{
    return type.btf ? json_pack("[si]", save_types(w, type.btf), type.id) : NULL;
}

static json_t *argument_json(struct writer *w, const struct probe_arg *arg)
{
    return json_pack("{so*so*ss*si}", "name", text_json(arg->name), "type", type_json(w, arg->type),
                     "place",
                     arg->location.place == AT_SITE ? "site"
                     : arg->location.place          ? "word"
                                                    : NULL,
                     "index", arg->location.index);
}

static json_t *label_json(struct writer *w, const struct probe *probe);

static json_t *sites_json(struct writer *w, const struct user_sites *sites)
{
    const struct source_point *point = sites->point;
    return json_pack("{so*so*so*so*so*}", "file",
                     text_json(sites->list.count ? sites->list.items[0].file->path : ""),
                     "mark_provider", text_json(sites->mark ? sites->mark->provider : NULL), "mark",
                     text_json(sites->mark ? sites->mark->name : NULL), "point",
                     text_json(point ? point->text : NULL), "entry",
                     point && point->entry ? label_json(w, point->entry) : NULL);
}

static json_t *hook_json(enum probe_hook hook)
{
    const char *name = HOOK_NAMES;
    for (size_t i = 0; i + 1 < COUNT_OF(manifest_hooks) && manifest_hooks[i] != hook; i++)
        name = strchr(name, ' ') + 1;
    return json_stringn(name, strcspn(name, " "));
}

static json_t *probe_json(struct writer *w, const struct probe *probe)
{
    const struct probe_signature *signature = catalogue_signature(w->m->catalogue, probe);
    json_t *args = json_array();
    for (uint32_t i = 0; i < signature->arg_count; i++)
        json_array_append_new(args, argument_json(w, &signature->args[i]));
    return json_pack("{sosososososososiso*}", "provider", text_json(probe->provider), "module",
                     text_json(probe->module), "function", text_json(probe->function), "name",
                     text_json(probe->name), "hook", hook_json(probe->hook), "args", args, "result",
                     argument_json(w, &signature->result), "locals", signature->local_count, "user",
                     probe->sites ? sites_json(w, probe->sites) : NULL);
}

/* Also saves what a replay must be told of the probe. */
static json_t *label_json(struct writer *w, const struct probe *probe)
{
    const char *label = manifest_label(w->m, probe);
    if (probe->hook == HOOK_TRACEPOINT) {
        json_object_set_new(w->subsystems, probe->name, json_string(probe->module));
        save_types(w, probe->target.btf);
    }
    if (catalogue_is_of_machine(w->m->catalogue, probe) && !json_object_get(w->probes, label))
        json_object_set_new(w->probes, label, probe_json(w, probe));
    return json_string(label);
}

static json_t *handler_json(struct writer *w, const struct manifest_handler *handler)
{
    json_t *probes = json_array(), *needs = json_array();
    vec_each(probe, &handler->probes)
        if (!user_is_spare(*probe))
            json_array_append_new(probes, label_json(w, *probe));
    vec_each(need, &handler->needs)
        json_array_append_new(needs, text_json(*need));
    return json_pack("{soso*so}", "probes", probes, "gate", word_json(handler->gate), "needs",
                     needs);
}

static json_t *notes_json(struct writer *w)
{
    json_t *notes = json_array();
    const note_list *all = catalogue_notes(w->m->catalogue);
    for (size_t i = 0; i < w->m->note_count; i++) {
        const struct note note = all->items[i];
        if (note.probe && note.probe->hook == HOOK_TRACEPOINT)
            json_decref(label_json(w, note.probe));
        if (note.probe &&
            (!catalogue_is_of_machine(w->m->catalogue, note.probe) || user_is_spare(note.probe)))
            continue;
        json_array_append_new(notes,
                              json_pack("{soso*so*so*so*}", "question", text_json(note.question),
                                        "probe", note.probe ? label_json(w, note.probe) : NULL,
                                        "text", text_json(note.text), "type",
                                        type_json(w, note.type), "number", word_json(note.number)));
    }
    return notes;
}

int manifest_write(struct manifest *m, const char *folder, struct error *error)
{
    struct writer w = {m, .folder = folder, .error = error, .probes = json_object(),
                       .subsystems = json_object()};
    json_t *handlers = json_array();
    vec_each(handler, &m->handlers)
        json_array_append_new(handlers, handler_json(&w, handler));
    const struct btf *kernel = m->reads_kernel ? catalogue_btf(m->catalogue, error) : NULL;
    if (kernel)
        save_types(&w, kernel);
    json_t *whole =
        json_pack("{so*sosososo}", "identity", word_json(m->identity), "handlers", handlers,
                  "notes", notes_json(&w), "probes", w.probes, "subsystems", w.subsystems);
    char *text = json_dumps(whole, JSON_INDENT(1));
    write_file(&w, MANIFEST_FILE, text, strlen(text));
    free(text);
    json_decref(whole);
    arena_free(&w.scratch);
    return error->set ? -1 : 0;
}
