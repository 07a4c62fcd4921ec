#include "lang/toolbox.h"

#include "base/arena.h"
#include "base/library.h"
#include "probe/pattern.h"

const struct source *toolbox_source(const char *name, struct error *error)
{
    struct arena arena = {0};
    struct near_names near = {.wanted = name};
    size_t i = 0;
    for (; i < toolbox_library.count; i++) {
        const char *its_name = library_name_of(&arena, &toolbox_library.files[i]);
        if (strcmp(its_name, name) == 0)
            break;
        near_names_offer(&near, its_name);
    }
    if (i == toolbox_library.count) {
        error_set(error, "'%s' is neither a file nor one of the tools that 'sonde run' lists",
                  name);
        near_names_hint(&near, error);
    }
    arena_free(&arena);
    return i < toolbox_library.count ? &toolbox_library.files[i] : NULL;
}

void toolbox_list(struct strbuf *out)
{
    static const char COMMENT_LINE[] = "\n * ";
    struct arena arena = {0};
    for (size_t i = 0; i < toolbox_library.count; i++) {
        const struct source *tool = &toolbox_library.files[i];
        const char *summary = strstr(tool->text, COMMENT_LINE) + strlen(COMMENT_LINE);
        strbuf_printf(out, "  %-17s%.*s\n", library_name_of(&arena, tool),
                      (int)strcspn(summary, "."), summary);
    }
    arena_free(&arena);
}
