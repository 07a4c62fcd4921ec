#include "fuzz.h"
#include "lang/stap/prologue.h"
#include "live/session.h"

enum {
    INPUTS_PER_CATALOGUE = 500 /* it keeps each timer that a script has named */
};

struct catalogue *fuzz_catalogue(void)
{
    static struct arena arena;
    static struct catalogue *catalogue;
    static unsigned uses;
    if (uses++ % INPUTS_PER_CATALOGUE == 0) {
        if (catalogue)
            catalogue_free(catalogue);
        arena_free(&arena);
        catalogue = catalogue_new(&arena);
    }
    return catalogue;
}

void fuzz_generate(struct ir_program *program, struct catalogue *catalogue, struct error *error)
{
    struct session_options options = {.compile_only = true};
    if (program && stap_add_prologues(program, catalogue, false, error) == 0)
        session_run(program, catalogue, &options, &(struct session_result){0}, error);
    if (!program && !error->set)
        abort();
    struct strbuf text = {0};
    if (error->set)
        error_render(&text, error, "error", true);
    strbuf_free(&text);
}
