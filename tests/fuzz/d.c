/* An input is a D script. */
#include "lang/d/d.h"

#include "fuzz.h"
#include "lang/source.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct error error = {0};
    struct retarget map = {0};
    struct d_options options = d_default_options();
    struct d_request request = {&arena, fuzz_catalogue(), &map, &options, .output_fd = -1};
    const struct source *source = source_from_text(&arena, "x.d", (const char *)data, size, &error);
    if (source) {
        vec_push(&arena, &request.arguments, "x.d");
        vec_push(&arena, &request.scripts, (struct d_script){source, .last_field = D_NAME});
        struct d_compiler *compiler = d_compiler_new(&request, &error);
        fuzz_generate(d_parse(compiler) < 0 ? NULL : d_compile(compiler), request.catalogue,
                      &error);
        d_compiler_free(compiler);
    }
    arena_free(&arena);
    return 0;
}
