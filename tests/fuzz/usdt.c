/* An input is the operands of a USDT probe. The symbols that they may name are this program's. */
#include "fuzz.h"
#include "sym/mark.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct elf_file *file;
    struct error error = {0};
    struct location locations[MARK_MAX_ARGUMENTS];
    if (!file)
        file = elf_file_open("", "/proc/self/exe", &error);
    char *arguments = strndup((const char *)data, size);
    if (mark_locate(file, &(struct mark){"p", "n", .arguments = arguments}, locations, &error) >
        MARK_MAX_ARGUMENTS)
        abort();
    free(arguments);
    return 0;
}
