/* An input is a CTF trace's metadata, then SEPARATOR, then a stream. */
#include <sys/stat.h>

#include "fuzz.h"

#define SEPARATOR "<stream>"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = memmem(data, size, SEPARATOR, strlen(SEPARATOR));
    const uint8_t *stream = end ? end + strlen(SEPARATOR) : data + size;
    mkdir("trace", 0700);
    fuzz_write(FUZZ_METADATA, data, end ? (size_t)(end - data) : size);
    fuzz_write(FUZZ_STREAM, stream, data + size - stream);
    fuzz_read_trace("trace");
    return 0;
}
