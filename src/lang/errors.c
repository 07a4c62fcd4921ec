#include "lang/errors.h"

#include <string.h>

#include "base/vec.h"

const char *errno_name(int number)
{
    static const struct {
        int number;
        const char *name;
    } KERNELS[] = {{512, "ERESTARTSYS"}, {513, "ERESTARTNOINTR"},        {514, "ERESTARTNOHAND"},
                   {515, "ENOIOCTLCMD"}, {516, "ERESTART_RESTARTBLOCK"}, {524, "ENOTSUPP"}};
    for (size_t i = 0; i < COUNT_OF(KERNELS); i++)
        if (KERNELS[i].number == number)
            return KERNELS[i].name;
    return number ? strerrorname_np(number) : NULL;
}
