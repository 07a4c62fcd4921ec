#include "cli/dtrace_build.h"

#include <unistd.h>

#include "base/dict.h"
#include "base/output.h"
#include "lang/words.h"
#include "sym/mark_notes.h"

/* A provider that the script does not declare may be declared by another. */
static int check_mark(struct arena *arena, const struct dict *declared, const struct mark *mark,
                      const char *object, struct error *error)
{
    const struct mark_declaration *probe =
        dict_get(declared, arena_printf(arena, "%s:%s", mark->provider, mark->name));
    if (!probe && dict_get(declared, mark->provider))
        return error_set(error, "%s fires the probe %s, which provider %s does not declare", object,
                         mark->name, mark->provider);
    if (probe && !mark->is_question && mark_passed_count(mark) != probe->passed_count)
        return error_set(error, "the probe %s:%s takes %u arguments, but %s passes %u",
                         mark->provider, mark->name, probe->passed_count, object,
                         mark_passed_count(mark));
    return 0;
}

static int check_objects(const struct d_request *request, const mark_declarations *probes,
                         struct error *error)
{
    struct arena *arena = request->arena;
    struct dict declared = {0};
    vec_each(probe, probes) {
        dict_set(arena, &declared, probe->provider, probe);
        dict_set(arena, &declared, arena_printf(arena, "%s:%s", probe->provider, probe->name),
                 probe);
    }
    for (size_t i = 1; i < request->arguments.count && !error->set; i++) {
        const char *path = request->arguments.items[i];
        mark_list marks = {0};
        if (access(path, R_OK) < 0)
            return error_errno(error, "cannot read %s", path);
        /* It may be an archive, or a compiler's own format. */
        struct elf_file *object = elf_file_open("", path, &(struct error){0});
        if (!object)
            continue;
        marks_read(arena, object, &marks);
        vec_each(mark, &marks)
            check_mark(arena, &declared, mark, path, error);
        elf_file_close(object);
    }
    return error->set ? -1 : 0;
}

static const char *usual_path(const struct d_request *request, bool is_header)
{
    const char *script = basename(request->arguments.items[0]);
    if (request->scripts.count > 1 || !ends_with(script, ".d"))
        return is_header ? NULL : "d.out";
    return arena_printf(request->arena, "%.*s%c", (int)strlen(script) - 1, script,
                        is_header ? 'h' : 'o');
}

int cli_build_for_probes(const struct d_request *request, const mark_declarations *probes,
                         bool is_header, const char *path, struct error *error)
{
    struct output output = {0};
    path = path ? path : usual_path(request, is_header);
    if (!path)
        return error_set(error, "-h needs -o FILE, unless it has one script whose name ends in .d");
    if (check_objects(request, probes, error) < 0 || output_open(&output, path, error) < 0)
        return -1;
    (is_header ? mark_put_header : mark_put_object)(&output.buffer, probes);
    return output_close(&output, error);
}
