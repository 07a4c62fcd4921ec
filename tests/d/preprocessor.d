/* flags: -q -C -D GREETING=\"hello\" -I data */
#include <stdint.h>
#include "twice.h"

BEGIN
{
    printf("%s %d %d\n", GREETING, TWICE(21), sizeof(int_least16_t));
    exit(0);
}
