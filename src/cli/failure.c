#include "cli/failure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int cli_fail_tagged(const struct error *error, bool with_tag)
{
    struct strbuf report = {0};
    error_render(&report, error, "error", with_tag);
    fflush(stdout);
    fputs(strbuf_text(&report), stderr);
    strbuf_free(&report);
    return EXIT_FAILURE;
}

int cli_fail(const struct error *error)
{
    return cli_fail_tagged(error, false);
}

int cli_usage(const char *argument, const char *usage)
{
    bool asked = strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
    fputs(usage, asked ? stdout : stderr);
    return asked ? EXIT_SUCCESS : EXIT_USAGE;
}

int cli_bad_value(const char *value, const char *expected)
{
    struct error error = {0};
    error_set(&error, "'%s' is not %s", value, expected);
    cli_fail(&error);
    return EXIT_USAGE;
}
