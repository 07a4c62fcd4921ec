/* flags: -q -C -D GREETING=\"hello\" -I data */
#!/usr/sbin/dtrace -Cs
#pragma D option aggsortkey=1
#include <stdint.h>
#include "twice.h"

BEGIN
{
    printf("%s %d %d\n", GREETING, TWICE(21), sizeof(int_least16_t));
    exit(0);
}
