/* An input is a SystemTap script. */
#include "lang/stap/stap.h"

#include "base/strbuf.h"
#include "fuzz.h"
#include "lang/source.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct error error = {0};
    struct strbuf warnings = {0};
    struct catalogue *catalogue = fuzz_catalogue();
    struct stap_options options = stap_default_options();
    options.map = &(struct retarget){0};
    const struct source *source =
        source_from_text(&arena, "x.stp", (const char *)data, size, &error);
    struct script *script = source ? stap_parse(&arena, source, &options, catalogue, &error) : NULL;
    bool is_sound = script && stap_check(script, &warnings) == 0;
    fuzz_generate(is_sound ? stap_lower(script) : NULL, catalogue, &error);
    strbuf_free(&warnings);
    arena_free(&arena);
    return 0;
}
