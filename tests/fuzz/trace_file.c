/* An input is a perf.data or a trace.dat. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_write("input", data, size);
    fuzz_read_trace("input");
    return 0;
}
