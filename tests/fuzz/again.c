/* Stands in for libFuzzer: gives a target each input that once broke it. again PATTERN */
#include <err.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "fuzz.h"

int main(int argc, char **argv)
{
    char scratch[] = "/tmp/sonde-fuzz-XXXXXX";
    glob_t found;
    if (argc != 2 || glob(argv[1], 0, NULL, &found) != 0 || !mkdtemp(scratch) || chdir(scratch) < 0)
        errx(2, "usage: again PATTERN, which must match some file");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct strbuf input = {0};
        if (file_read(found.gl_pathv[i], SIZE_MAX, &input) < 0)
            err(2, "%s", found.gl_pathv[i]);
        fprintf(stderr, "%s\n", found.gl_pathv[i]);
        LLVMFuzzerTestOneInput((const uint8_t *)strbuf_text(&input), input.length);
        strbuf_free(&input);
    }
    globfree(&found);
    fuzz_remove_files();
    return rmdir(scratch) < 0;
}
